package slab

import (
	"context"
	"sync"
	"time"
)

// Meter tells the benchmark how long the steps took that only one processor can do at a time.
type Meter struct {
	mutex sync.Mutex
	// Serial is the time for cutting and settling slabs, and for spelling after [Slab.Turn].
	Serial, Writing time.Duration
}

type meterKey struct{}

// WithMeter returns a context under which [Writer.Copy] adds its times to m.
func WithMeter(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

func meterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

func (m *Meter) add(serial, writing time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.Serial += serial
	m.Writing += writing
}

// stopwatch reads the clock only if it is on.
type stopwatch struct {
	isOn  bool
	since time.Time
	total time.Duration
}

func (s *stopwatch) start() {
	if s.isOn {
		s.since = time.Now()
	}
}

func (s *stopwatch) stop() {
	if s.isOn {
		s.total += time.Since(s.since)
	}
}
