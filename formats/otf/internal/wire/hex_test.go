package wire

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestHexAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 6400 {
		value := random.Uint64() >> (i % 65)
		text := AppendHex(nil, value)
		if want := strconv.FormatUint(value, 16); string(text) != want {
			t.Fatalf("spelled %s as %s", want, text)
		}
		after := byte(i)
		if DigitValues[after] != NotDigit {
			continue
		}
		if got, end := ScanTime(append(text, after, '1', '1', '1', '1', '1', '1', '1'), 0); got != value || end != len(text) {
			t.Fatalf("read %q before %q as %x, up to %d", text, after, got, end)
		}
	}
}
