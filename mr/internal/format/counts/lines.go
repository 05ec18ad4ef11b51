package counts

import (
	"bytes"
	"fmt"
	"math/bits"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/record"
)

// The formats that have a key and its count on each line. Empty lines add nothing.
var (
	TSV   = format.Format{Name: "tsv", Open: openTSV}
	Space = format.Format{Name: "space", Open: (&lineStyle{separator: ' ', name: "space", shape: "key<SPACE>integer"}).open}
	Uniq  = format.Format{Name: "uniq", Open: (&lineStyle{countFirst: true, name: "space", shape: "integer<SPACE>key"}).open}

	tabbed = &lineStyle{separator: '\t', name: "TAB", shape: "key<TAB>integer"}
)

// A lineStyle says where a line has its count: after the last separator, or first as uniq -c puts it.
type lineStyle struct {
	separator   byte
	countFirst  bool
	name, shape string // of the separator and of a line, for messages
}

var lineEnds = kernel.NewByteSet("\r\n")

// firstLine returns the first line that is not empty, and where it ends.
func firstLine(head []byte) (line []byte, end int) {
	text := bytes.TrimLeft(head, "\r\n")
	line = bytes.TrimRight(text[:record.AfterFirstLine(text)], "\r\n")
	return line, len(head) - len(text) + len(line)
}

func (s *lineStyle) open(in format.Input) (format.Layout, error) {
	line, headerEnd := firstLine(in.Head)
	if _, count, ok := s.split(line); !ok || s.countFirst || !isCountName(string(count)) {
		headerEnd = 0
	}
	return format.Layout{Lines: func(out *format.Builder, frame []byte, offset int64) error {
		start := int(min(max(in.Start+int64(headerEnd)-offset, 0), int64(len(frame))))
		return s.parse(in.Kernel, out, frame[start:], offset+int64(start))
	}}, nil
}

func (s *lineStyle) parse(k kernel.Kernel, out *format.Builder, frame []byte, offset int64) error {
	var masks [64]uint64
	start := 0
	for from := 0; from < len(frame); from += 64 * len(masks) {
		window := frame[from:min(from+64*len(masks), len(frame))]
		k.Classify(masks[:], window, lineEnds)
		for i, mask := range masks[:(len(window)+63)/64] {
			for ; mask != 0; mask &= mask - 1 {
				end := from + 64*i + bits.TrailingZeros64(mask)
				if err := s.add(out, frame[start:end], offset+int64(start)); err != nil {
					return err
				}
				start = end + 1
			}
		}
	}
	return s.add(out, frame[start:], offset+int64(start))
}

func (s *lineStyle) add(out *format.Builder, line []byte, offset int64) (err error) {
	if len(line) == 0 {
		return nil
	}
	key, amount, ok := s.parseShort(line)
	if !ok {
		if key, amount, err = s.parseAny(line); err != nil {
			return out.Bad(offset, err)
		}
	}
	return out.AddCount(offset, key, amount)
}

// parseShort reads the usual amount, which is a few digits, on the way back to the separator.
func (s *lineStyle) parseShort(line []byte) (key []byte, amount int64, ok bool) {
	const safeScale = 1e18
	for i, scale := len(line)-1, int64(1); i > 0 && line[i]-'0' <= 9 && scale < safeScale; i, scale = i-1, scale*10 {
		amount += int64(line[i]-'0') * scale
		if line[i-1] == s.separator {
			return line[:i-1], amount, !s.countFirst
		}
	}
	return nil, 0, false
}

func (s *lineStyle) parseAny(line []byte) (key []byte, amount int64, err error) {
	key, count, ok := s.split(line)
	if !ok {
		return nil, 0, fmt.Errorf("Input.Counts wants %s, and the line %s has no %s", s.shape, excerpt(line), s.name)
	}
	amount, err = parseAmount(count, s.shape)
	return key, amount, err
}

func (s *lineStyle) split(line []byte) (key, count []byte, ok bool) {
	if s.countFirst {
		count, key, ok = bytes.Cut(bytes.TrimLeft(line, " "), []byte(" "))
		return key, count, ok
	}
	i := bytes.LastIndexByte(line, s.separator)
	return line[:max(i, 0)], line[i+1:], i >= 0
}
