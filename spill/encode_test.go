package spill

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

func appendKeys(dst []byte, pairs []Pair) ([]byte, error) {
	for _, p := range pairs {
		dst = append(dst, p.Key...)
	}
	return dst, nil
}

func repeatedKey(size, times int) []Pair {
	pairs, key := make([]Pair, times), make([]byte, size)
	for i := range pairs {
		pairs[i].Key = key
	}
	return pairs
}

func TestEncodeHoldsLittleBehindASlowWriter(t *testing.T) {
	for _, size := range []int{1000, 1 << 20} {
		l := Limits{Workers: 8, Memory: 2 << 20}
		var held atomic.Int64
		encoder := func(dst []byte, pairs []Pair) ([]byte, error) {
			held.Add(int64(size * len(pairs)))
			return appendKeys(dst, pairs)
		}
		pairs := repeatedKey(size, 32<<20/size)
		check(t, Encode(t.Context(), cut(pairs, len(pairs)/16), l, func() Encoder { return encoder }, func(b []byte) error {
			for range 20 {
				runtime.Gosched()
			}
			if n := held.Load(); n > l.Memory+int64(size) {
				t.Fatalf("%d bytes of keys of %d are held, within %d", n, size, l.Memory)
			}
			held.Add(-int64(len(b)))
			return nil
		}))
		if held.Load() != 0 {
			t.Errorf("%d bytes were not written", held.Load())
		}
	}
}

func TestEncodeStops(t *testing.T) {
	checkGoroutines(t)
	p, boom := cut(repeatedKey(1000, 20_000), 100), errors.New("boom")
	discard := func([]byte) error { return nil }
	encode := func(ctx context.Context, encoder Encoder, write func([]byte) error) error {
		return Encode(ctx, p, tight, func() Encoder { return encoder }, write)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	for name, err := range map[string]error{
		"write fails":    encode(t.Context(), appendKeys, func([]byte) error { return boom }),
		"encoder fails":  encode(t.Context(), func([]byte, []Pair) ([]byte, error) { return nil, boom }, discard),
		"encoder panics": encode(t.Context(), func([]byte, []Pair) ([]byte, error) { panic(boom) }, discard),
		"cancelled":      encode(ctx, appendKeys, func([]byte) error { cancel(boom); return nil }),
		"visitor panics": Scan(t.Context(), p, 4, func() func([]Pair) error { panic(boom) }),
		"scan cancelled": Scan(ctx, p, 4, func() func([]Pair) error { return func([]Pair) error { return nil } }),
	} {
		if !errors.Is(err, boom) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v", name, err)
		}
	}

	defer func() {
		if recover() != boom {
			t.Error("the panic of write did not reach its caller")
		}
	}()
	_ = encode(t.Context(), appendKeys, func([]byte) error { panic(boom) })
}
