package decimal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestNumbersAreSpelledAsByFmt(t *testing.T) {
	random, numbers := rand.New(rand.NewPCG(1, 1)), []uint64{math.MaxInt64, 1 << 63, math.MaxUint64}
	for power := uint64(1); power < 1e19; power *= 10 {
		numbers = append(numbers, power-1, power, power+1)
	}
	for i := range uint64(10_000) {
		numbers = append(numbers, i*10_001, random.Uint64()>>(i%64))
	}
	var series Series
	for _, n := range numbers {
		ns := int64(n >> 1)
		got := AppendInt(append(AppendUint(append(series.Append(nil, n), ' '), n), ' '), int64(n))
		got = AppendMilliseconds(append(AppendMicroseconds(append(got, ' '), ns), ' '), ns)
		if want := fmt.Sprintf("%d %d %d %d.%03d %d.%06d", n, n, int64(n), ns/1e3, ns%1e3, ns/1e6, ns%1e6); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
