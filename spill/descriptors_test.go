//go:build unix

package spill

import (
	"syscall"
	"testing"
)

func TestFewDescriptors(t *testing.T) {
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: usual.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual)) }()

	l := Limits{Workers: 64, Memory: 1 << 30}
	r, want := newTemp(t, Config{}), model{}
	for i := range 80 {
		m := numbered(i*100, i*100+400, "%d")
		check(t, r.Write(t.Context(), cut(m.sorted(), 20), l))
		want.add(m)
	}
	got, err := readAll(r, l)
	check(t, err)
	checkPairs(t, got, want.sorted())
}
