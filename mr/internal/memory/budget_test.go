package memory

import (
	"bytes"
	"context"
	"errors"
	"testing"
)

const mib = 1 << 20

func mustReserve(t *testing.T, from Reserver, n int64) *Lease {
	t.Helper()
	lease, err := from.Reserve(n, "something")
	if err != nil {
		t.Fatal(err)
	}
	return lease
}

func TestLeasesShrinkTheDictionary(t *testing.T) {
	b := NewBudget(96*mib, 2)
	spills, collections := 0, 0
	b.OnGarbage = func() { collections++ }
	b.OnPressure(8*mib, func() { spills++; b.ReleaseDictionary() })
	b.Plan(16 * mib)
	if !b.GrowDictionary(80*mib) || b.GrowDictionary(1) {
		t.Fatal("the dictionary did not get exactly what was free")
	}
	lease := mustReserve(t, b, 30*mib)
	if spills != 1 || b.GrowDictionary(51*mib) || !b.Busy(30*mib) {
		t.Fatalf("%d spills, and busy is %v", spills, b.Busy(30*mib))
	}
	err := lease.Resize(73 * mib)
	if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || tooLarge.Need != 73*mib || tooLarge.Room != 72*mib {
		t.Errorf("got %v", err)
	}
	if lease.Release(); b.Busy(72*mib) || collections != 1 {
		t.Errorf("%d collections, and busy is %v", collections, b.Busy(72*mib))
	}
	if b.Close(); b.Pool().Free() != 96*mib {
		t.Errorf("%d bytes are free", b.Pool().Free())
	}
}

func TestLargeAccountsTakeTurns(t *testing.T) {
	b := NewBudget(64*mib, 2)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	first := mustReserve(t, b.NewAccount(t.Context()), 40*mib)
	if err := mustReserve(t, b.NewAccount(impatient), mib).Resize(40 * mib); !errors.Is(err, context.Canceled) {
		t.Fatalf("the second account did not wait: %v", err)
	}
	go first.Release()
	mustReserve(t, b.NewAccount(t.Context()), 40*mib)
}

func TestBufferKeepsItsTextAsItGrows(t *testing.T) {
	b := NewBudget(16*mib, 1)
	buffer := NewBuffer(b, 16*mib)
	var text, want []byte
	var err error
	for size := 1; err == nil; size *= 3 {
		if text, err = buffer.Grow(text, len(want)+size); err == nil {
			more := bytes.Repeat([]byte{byte(size)}, size)
			if text, want = append(text, more...), append(want, more...); !bytes.Equal(text, want) {
				t.Fatalf("the text changed at %d bytes", len(want))
			}
		}
	}
	if _, ok := errors.AsType[*TooLargeError](err); !ok || len(want) < 4*mib {
		t.Errorf("after %d bytes got %v", len(want), err)
	}
	buffer.Release()
	mustReserve(t, b, 16*mib)
}
