package counts

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/mr/internal/record"
)

var (
	tabbed     = &lineStyle{separator: '\t', name: "TAB", shape: "key<TAB>integer"}
	spaced     = &lineStyle{separator: ' ', name: "space", shape: "key<SPACE>integer"}
	countFirst = &lineStyle{separator: '\t', countFirst: true, name: "space", shape: "integer<SPACE>key"}
)

// A lineStyle says where a line has its count: after the last separator, or first as uniq -c puts it.
type lineStyle struct {
	separator   byte // which also ends a group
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

func (r *Reader) lines(s *lineStyle) opener {
	return func(in format.Input) (format.Layout, error) {
		line, headerEnd := firstLine(in.Head)
		if _, count, ok := s.split(line); !ok || s.countFirst || !isCountName(string(count)) {
			headerEnd = 0
		}
		return format.Layout{Rewrite: r.rewriteLines(s.separator), Lines: func(out *format.Builder, frame []byte, offset int64) error {
			start := int(min(max(in.Start+int64(headerEnd)-offset, 0), int64(len(frame))))
			return s.parse(in.Kernel, out, frame[start:], offset+int64(start))
		}}, nil
	}
}

// window is how many bytes are searched for line ends at a time.
const window = 2 << 10

func (s *lineStyle) parse(k kernel.Kernel, out *format.Builder, frame []byte, offset int64) error {
	var masks [window / 64]uint64
	var positions [window + kernel.PositionsSlack]uint32
	start := 0
	for from := 0; from < len(frame); from += window {
		text := frame[from:min(from+window, len(frame))]
		k.Classify(masks[:], text, lineEnds)
		for ends := k.Positions(positions[:], masks[:(len(text)+63)/64], uint32(from)); len(ends) > 0; {
			// A line that starts in an earlier window may be of any length.
			if err := s.add(out, frame[start:ends[0]], offset+int64(start)); err != nil {
				return err
			}
			if !s.countFirst && !out.Full() {
				room, err := out.Room(window)
				if err != nil {
					return err
				}
				ends = ends[s.addShort(&out.Batch, room, frame, offset, ends):]
			}
			start, ends = int(ends[0])+1, ends[1:]
		}
	}
	return s.add(out, frame[start:], offset+int64(start))
}

// addShort adds the lines between ends for as long as their counts are a few
// digits, and returns how many it took. It does the builder's work itself, whose
// calls would take as long as all the rest of counting such a line.
func (s *lineStyle) addShort(b *record.Batch, room, frame []byte, offset int64, ends []uint32) (taken int) {
	const wide = 32 // most keys are copied by one move of this size, into the room's slack
	first, most := len(b.Ends), len(ends)-1
	valueEnds, offsets, amounts := spare(&b.Ends, most), spare(&b.Offsets, most), spare(&b.Amounts, most)
	n, size := 0, 0
	for ; taken < most; taken++ {
		start, end := int(ends[taken])+1, int(ends[taken+1])
		if start == end {
			continue
		} else if end < 8 || start+wide > len(frame) {
			break
		}
		amount, digits := lastDigits(binary.LittleEndian.Uint64(frame[end-8:]))
		key := end - digits - 1 - start
		if digits == 0 || digits == 8 || frame[start+key] != s.separator {
			break
		}
		if *(*[wide]byte)(room[size:cap(room)]) = [wide]byte(frame[start:]); key > wide {
			copy(room[size:], frame[start:end])
		}
		room[size+key] = '\n'
		valueEnds[n], offsets[n], amounts[n] = uint32(len(b.Text)+size+key), offset+int64(start), amount
		n, size = n+1, size+key+1
	}
	for i, rows := 0, spare(&b.Rows, n); i < n; i++ {
		rows[i] = uint32(first + i)
	}
	clear(spare(&b.Columns, n))
	n += first
	b.Text, b.Ends, b.Rows, b.Columns = b.Text[:len(b.Text)+size], b.Ends[:n], b.Rows[:n], b.Columns[:n]
	b.Offsets, b.Amounts = b.Offsets[:n], b.Amounts[:n]
	return taken
}

// spare returns room for n more elements after a list.
func spare[T any](list *[]T, n int) []T {
	*list = slices.Grow(*list, n)
	return (*list)[len(*list):][:n]
}

// lastDigits returns the number that eight bytes end with, and how many digits it has.
func lastDigits(word uint64) (number int64, digits int) {
	const ones = 0x0101010101010101
	word ^= '0' * ones
	notDigits := (word&(0x7f*ones) + (0x80-10)*ones | word) & (0x80 * ones)
	digits = bits.LeadingZeros64(notDigits) / 8
	word &^= math.MaxUint64 >> (8 * digits)
	// Neighbours join into numbers of two digits, then four, then eight.
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32)), digits
}

func (s *lineStyle) add(out *format.Builder, line []byte, offset int64) error {
	if len(line) == 0 {
		return nil
	}
	key, amount, err := s.parseLine(line)
	if err != nil {
		return out.Bad(offset, err)
	} else if err := out.Begin(offset); err != nil {
		return err
	}
	out.Batch.Amounts = append(out.Batch.Amounts, amount)
	return out.Add(0, key)
}

func (s *lineStyle) parseLine(line []byte) (key []byte, amount int64, err error) {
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
