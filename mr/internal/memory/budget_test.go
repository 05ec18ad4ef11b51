package memory

import (
	"context"
	"errors"
	"testing"
)

const mib = 1 << 20

func TestFixedChargesShrinkTheDictionary(t *testing.T) {
	b := NewBudget(96*mib, 2)
	shrinks := 0
	b.SetElastic(8*mib, func() { shrinks++; b.Yield() })
	b.SetStanding(16 * mib)
	if !b.Stretch(80*mib) || b.Stretch(1) {
		t.Fatal("the dictionary did not get exactly what was free")
	}
	if ok, err := b.Admit(30*mib, "a decoder"); !ok || err != nil || shrinks != 1 || b.Stretch(51*mib) {
		t.Fatalf("Admit gave %v, %v after %d shrinks", ok, err, shrinks)
	}
	if ok, err := b.Admit(30*mib, "another"); ok || err != nil {
		t.Errorf("readers did not take turns: %v, %v", ok, err)
	}
	b.Leave(30 * mib)
	_, err := b.Admit(73*mib, "a window")
	if tooLarge, ok := errors.AsType[*TooLargeError](err); !ok || tooLarge.Room != 72*mib {
		t.Errorf("got %v", err)
	}
	if b.Close(); b.Pool().Free() != 96*mib {
		t.Errorf("%d bytes are free", b.Pool().Free())
	}
}

func TestLargeAccountsTakeTurns(t *testing.T) {
	b := NewBudget(64*mib, 2)
	first, second := b.NewAccount(), b.NewAccount()
	if err := errors.Join(first.Grow(t.Context(), 40*mib, "a record"), second.Grow(t.Context(), mib, "a small one")); err != nil {
		t.Fatal(err)
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if err := second.Grow(impatient, 40*mib, "a record"); !errors.Is(err, context.Canceled) {
		t.Fatalf("the second account did not wait: %v", err)
	}
	go first.Shrink(40 * mib)
	if err := second.Grow(t.Context(), 40*mib, "a record"); err != nil {
		t.Error(err)
	}
}
