package output

import (
	"encoding/binary"
	"strings"
	"sync/atomic"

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

func writeText(out *sink, o Options, from source, l layout, invalid *atomic.Bool) error {
	t := text{out: out, layout: l, chart: o.Format == Bars, invalid: invalid}
	newLines := l.newLines
	switch o.Format {
	case CSV:
		var names []string
		for _, column := range l.columns() {
			names = append(names, column.Name)
		}
		out.hold(strings.Join(names, ",") + "\n")
	case Bars:
		c, err := fitChart(from, l, o)
		if err != nil {
			return err
		}
		newLines = c.newLines
	default:
	}
	if c, ok := l.(counts); ok && !c.grouped && o.Compress == "" && !o.Terminal && !o.Escape && c.plain() {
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
	layout  layout
	chart   bool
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
		case !t.chart && len(pairs) == 1 && len(pairs[0].Key) > hugeKey: // a result gives such a key alone
			dst, start = frame.Begin(dst, tagPair)
			dst = binary.LittleEndian.AppendUint64(dst, uint64(pairs[0].Value))
			dst, valid = frame.End(append(dst, pairs[0].Key...), start), true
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
	end, valid, err := t.layout.appendLine(nil, p, t.out.add)
	if t.note(valid); err != nil {
		return err
	}
	return t.out.add(end)
}
