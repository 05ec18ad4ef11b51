package pump

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestPassesEveryByte(t *testing.T) {
	for _, size := range []int{0, 1, bufferSize, 5*bufferSize + 7} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		if got, err := io.ReadAll(New(t.Context(), iotest.HalfReader(bytes.NewReader(data)))); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%d bytes came through as %d, with %v", size, len(got), err)
		}
	}
}

func TestFailureFollowsTheData(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"unplugged":              iotest.ErrReader(errors.New("unplugged")),
		"panicked: oops":         readerFunc(func([]byte) (int, error) { panic("oops") }),
		io.ErrNoProgress.Error(): readerFunc(func([]byte) (int, error) { return 0, nil }),
	} {
		got, err := io.ReadAll(New(t.Context(), io.MultiReader(strings.NewReader("data"), r)))
		if string(got) != "data" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q and %v, want the data and %q", got, err, want)
		}
	}
	if _, err := io.ReadAll(Open(t.Context(), filepath.Join(t.TempDir(), "missing"))); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gives %v", err)
	}
}

func TestCancelEndsABlockedRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := New(ctx, readerFunc(func([]byte) (int, error) {
		cancel()
		<-t.Context().Done()
		return 0, io.EOF
	}))
	if _, err := io.ReadAll(p); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}
