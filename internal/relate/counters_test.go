package relate_test

import (
	"math"
	"testing"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func TestScopesOfOneNameStayApart(t *testing.T) {
	defs := new(model.Definitions)
	node := func(class, name string, parent model.Ref[model.Node]) model.Ref[model.Node] {
		return defs.Nodes.Add(model.Node{Name: defs.Intern(name), Class: defs.Intern(class), Parent: parent})
	}
	host := node("", "host", 0)
	want := []struct {
		scope model.Value
		name  string
	}{
		{host.Value(), "host"},
		{node("core", "0", node("package", "0", host)).Value(), "host/package 0/core 0"},
		{node("core", "0", node("package", "1", host)).Value(), "host/package 1/core 0"},
		{defs.Processes.Add(model.Process{Name: defs.Intern("0"), Node: host}).Value(), "host/0"},
		{defs.Groups.Add(model.Group{Name: defs.Intern("all")}).Value(), "all"},
		{defs.Groups.Add(model.Group{Name: defs.Intern("all")}).Value(), "all #2"},
		{defs.Groups.Add(model.Group{}).Value(), "group 3"},
	}
	for _, w := range want {
		defs.Metrics.Add(model.Metric{Scope: w.scope})
	}
	names := relate.ScopeNames(defs, topology.New(defs))
	for _, w := range want {
		if names[w.scope] != w.name {
			t.Errorf("got %q, want %q", names[w.scope], w.name)
		}
	}
}

func TestScaled(t *testing.T) {
	defs := new(model.Definitions)
	for _, c := range []struct {
		base               uint8
		exponent, recorded int64
		want               float64
		unit               string
	}{
		{model.BaseDecimal, -3, 200000, 200, "W"},
		{model.BaseDecimal, -1, 3, 0.3, "W"},
		{model.BaseBinary, 10, 3, 3072, "W"},
		{model.BaseBinary, 10, -3, -3072, "W"},
		{model.BaseDecimal, 18, 100, 1e20, "W"},
		{model.BaseDecimal, math.MinInt64, 7, 7, "10^-9223372036854775808 W"},
	} {
		counter := &model.Counter{Base: c.base, Exponent: c.exponent, Unit: defs.Intern("W")}
		got := relate.Scaled(counter, model.Value{Type: model.TypeInt64, Bits: uint64(c.recorded)}).Float()
		if unit := relate.ScaledUnit(defs, counter); got != c.want || unit != c.unit {
			t.Errorf("%+v: got %v %s", c, got, unit)
		}
	}
}
