// Package answer checks the output of a count, in constant memory and with no
// code of the product's.
//
// A Digest is the sum of a hash over all tokens. Taken over a text, it needs no
// dictionary; taken over an output, each key's hash is multiplied by its count.
// If the two agree and the keys strictly ascend, so that none is there twice,
// then every count is right, short of a 64-bit coincidence.
package answer

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"io"
)

var seed = maphash.MakeSeed()

// A Digest stands for a multiset of keys. The zero value is the empty one.
type Digest struct {
	Tokens int64
	sum    uint64
}

// Add counts a key so many times.
func (d *Digest) Add(key []byte, count int64) {
	d.Tokens += count
	d.sum += maphash.Bytes(seed, key) * uint64(count)
}

// AddText counts the keys of a text.
func (d *Digest) AddText(text []byte, keys Tokenizer) {
	for key := range keys(text) {
		d.Add(key, 1)
	}
}

// An Order is the order in which an output lists its keys.
type Order bool

// The orders of --sort.
const (
	ByKey   Order = false
	ByCount Order = true
)

// An Output is a file, or the like in memory.
type Output interface {
	io.ReaderAt
	Size() int64
}

// Check returns an error unless output, which has the named format, holds
// exactly the counts that d stands for, in order.
func (d Digest) Check(output Output, format string, order Order) error {
	var got Digest
	var lastKey []byte
	var lastCount int64
	err := read(output, format, func(key []byte, count int64) error {
		if count < 1 {
			return fmt.Errorf("key %.60q has count %d", key, count)
		}
		direction := bytes.Compare(lastKey, key)
		if order == ByCount {
			direction = cmp.Or(cmp.Compare(count, lastCount), direction)
		}
		if got.Tokens > 0 && direction >= 0 {
			return fmt.Errorf("key %.60q is out of order after %.60q", key, lastKey)
		}
		got.Add(key, count)
		lastKey, lastCount = append(lastKey[:0], key...), count
		return nil
	})
	if err == nil && got != d {
		return fmt.Errorf("wrong counts: the output has %d tokens, the input %d", got.Tokens, d.Tokens)
	}
	return err
}

// Same returns an error that shows the first difference between two streams.
func Same(got, want io.Reader) error {
	const window = 1 << 20
	g, w := bufio.NewReaderSize(got, window), bufio.NewReaderSize(want, window)
	for offset := int64(0); ; offset += window {
		a, errA := g.Peek(window)
		b, errB := w.Peek(window)
		for _, err := range []error{errA, errB} {
			if err != nil && err != io.EOF {
				return err
			}
		}
		if !bytes.Equal(a, b) {
			at := 0
			for at < min(len(a), len(b)) && a[at] == b[at] {
				at++
			}
			from := max(at-30, bytes.LastIndexByte(a[:at], '\n')+1)
			return fmt.Errorf("outputs differ at byte %d: got %.60q, want %.60q", offset+int64(at), a[from:], b[from:])
		}
		if len(a) < window {
			return nil
		}
		_, _ = g.Discard(window) // just peeked at
		_, _ = w.Discard(window)
	}
}
