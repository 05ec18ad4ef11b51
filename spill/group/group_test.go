package group

import (
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestFirstFailureStopsTheRest(t *testing.T) {
	for want, fail := range map[string]func() error{
		"EOF":                 func() error { return io.EOF },
		"panic: EOF":          func() error { panic(io.EOF) },
		"panic: 7":            func() error { panic(7) },
		"ended its goroutine": func() error { runtime.Goexit(); return nil },
	} {
		g, ctx := New(t.Context())
		g.Go(func() error {
			<-ctx.Done()
			return ctx.Err()
		})
		g.Go(fail)
		if err := g.Wait(); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
