package output

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/frame"
)

// A key longer than hugeKey goes to the writing goroutine as it is, to be escaped and compressed
// there in pieces. An encoder would have to hold its whole line, and the compressed line too.
const hugeKey = 64 << 10

// What a frame from an encoder holds.
const (
	tagReady = iota // bytes in their final form
	tagText         // lines that are still to be compressed
	tagPair         // a count and a huge key
)

// lines appends a line for each pair, and reports whether all the keys are UTF-8.
type lines func(dst []byte, pairs []mr.Pair) (_ []byte, valid bool)

func writeText(out *sink, o Options, from source, invalid *atomic.Bool) error {
	t := text{out: out, style: style{o.Format, o.Terminal}, invalid: invalid}
	newLines := t.style.newLines
	switch o.Format {
	case CSV:
		out.hold("key,count\n")
	case Bars:
		c, err := fitChart(from, o)
		if err != nil {
			return err
		}
		newLines = c.newLines
	default:
	}
	if o.Compress == "" && !o.Terminal && o.Format != JSONL && o.Format != CSV {
		// No line is much longer than its key, so frames would only make the writes smaller.
		return from.encode(func() mr.Encoder { return t.bare(newLines()) }, out.writeReady)
	}
	return from.encode(func() mr.Encoder { return t.framed(newLines()) }, func(frames []byte) error {
		return frame.Each(frames, t.writeFrame)
	})
}

// A text joins the encoders of a text format to a sink.
type text struct {
	out     *sink
	style   style
	invalid *atomic.Bool
}

func (t text) note(valid bool) {
	if !valid {
		t.invalid.Store(true)
	}
}

func (t text) bare(format lines) mr.Encoder {
	return func(dst []byte, pairs []mr.Pair) ([]byte, error) {
		dst, valid := format(dst, pairs)
		t.note(valid)
		return dst, nil
	}
}

func (t text) framed(format lines) mr.Encoder {
	return func(dst []byte, pairs []mr.Pair) (_ []byte, err error) {
		var start int
		var valid bool
		switch {
		case t.style.format != Bars && len(pairs) == 1 && len(pairs[0].Key) > hugeKey: // a result gives such a key alone
			dst, start = frame.Begin(dst, tagPair)
			dst = binary.LittleEndian.AppendUint64(dst, uint64(pairs[0].Value))
			dst, valid = frame.End(append(dst, pairs[0].Key...), start), utf8.Valid(pairs[0].Key)
		case t.out.compressors != nil:
			dst, valid, err = t.out.appendCompressed(dst, pairs, format)
		default:
			dst, start = frame.Begin(dst, tagReady)
			dst, valid = format(dst, pairs)
			dst = frame.End(dst, start)
		}
		t.note(valid)
		return dst, err
	}
}

func (t text) writeFrame(tag uint32, body []byte) error {
	switch tag {
	case tagReady:
		return t.out.writeReady(body)
	case tagText:
		return t.out.add(body)
	}
	p := mr.Pair{Key: body[8:], Value: int64(binary.LittleEndian.Uint64(body))}
	end, err := t.style.appendLine(nil, p, t.out.add)
	if err != nil {
		return err
	}
	return t.out.add(end)
}

// fitChart takes a first look at the pairs, since the first bar's length depends on all the others.
func fitChart(from source, o Options) (*chart, error) {
	var mu sync.Mutex
	var all extent
	q := mr.Query{Prefix: o.Query.Prefix, Min: o.Query.Min, Top: o.Query.Top}
	err := from.scan(q, func() func([]mr.Pair) error {
		var seen extent
		return func(pairs []mr.Pair) error {
			seen.cover(pairs)
			mu.Lock()
			defer mu.Unlock()
			all = all.union(seen)
			return nil
		}
	})
	return newChart(all, o.Width), err
}
