package tokenize

import (
	"fmt"

	"example.com/wordcount/mr/internal/kernel"
)

// A deliverer is the last stage. It gives each key its amount and its group, if
// the batch has them, and hands it to the sink.
type deliverer struct {
	mapper  *Mapper
	sink    Sink
	amounts []int64
	grouped *buffer
}

// groupMove is how much of a group's prefix one wide move copies.
const groupMove = 16

func (d *deliverer) put(c chunk) error {
	m, b := d.mapper, d.mapper.batch
	var amounts []int64
	if len(b.Amounts) > 0 {
		amounts = d.amounts[:0]
		for _, tag := range c.tags {
			amounts = append(amounts, b.Amounts[tag-m.firstValue])
		}
		d.amounts = amounts
	}
	if len(b.Groups) == 0 {
		return d.send(c.text, c.spans, amounts)
	}
	if d.grouped == nil {
		d.grouped = m.newBuffer("a long key with its group")
	}
	for done := 0; done < len(c.spans); {
		n, err := d.prefixGroups(c, done)
		if err == nil {
			err = d.send(d.grouped.padded(), c.spans[done:done+n], amounts[min(done, len(amounts)):])
		}
		if err != nil {
			return err
		}
		done += n
	}
	return nil
}

func (d *deliverer) send(text []byte, spans []kernel.Span, amounts []int64) error {
	if len(amounts) == 0 {
		return d.sink.Count(text, spans)
	}
	return d.sink.Add(text, spans, amounts[:len(spans)])
}

// prefixGroups copies keys, from the one at first, to the buffer, each after its
// group, and points their spans there. It returns how many fit, at least one.
func (d *deliverer) prefixGroups(c chunk, first int) (int, error) {
	m, out, limit := d.mapper, d.grouped, d.mapper.plan.config.MaxKey
	out.bytes = out.bytes[:0]
	var group []byte
	for i, end := first, first; i < len(c.spans); {
		if i == end {
			group, end = m.groupAt(c, i)
		}
		if len(group) <= groupMove && limit >= groupMove+keyMove {
			n, size := prefixShort(out.bytes[:pieceLen], len(out.bytes), group, c.text, c.spans[i:end])
			out.bytes = out.bytes[:size]
			if i += n; i == end {
				continue
			}
		}
		key, start := spanned(c.text, c.spans[i]), len(out.bytes)
		size := len(group) + len(key)
		if size > limit {
			return 0, m.locate(fmt.Errorf("the key %s and its Input.By group %s are longer than the key limit of %d bytes",
				excerpt(key), excerpt(group[:len(group)-1]), limit))
		}
		if i > first && start+size > pieceLen {
			return i - first, nil
		}
		if err := out.reserve(size); err != nil {
			return 0, err
		}
		out.bytes = append(append(out.bytes, group...), key...)
		c.spans[i] = kernel.Span{Start: uint32(start), End: uint32(start + size)}
		i++
	}
	return len(c.spans) - first, nil
}

// groupAt returns the group of key i, and an index up to which the keys share it.
func (m *Mapper) groupAt(c chunk, i int) (group []byte, end int) {
	b := m.batch
	if b.IsPlain() {
		return b.Groups[0], len(c.spans)
	}
	tag := c.tags[i]
	for end = i + 1; end < len(c.tags) && c.tags[end] == tag; {
		end++
	}
	return b.Groups[b.Rows[tag-m.firstValue]], end
}

// prefixShort works for as long as wide moves copy the group and the key, and
// returns how many keys it did and where they end. Calling nothing keeps its
// loop in registers.
func prefixShort(out []byte, at int, group, text []byte, spans []kernel.Span) (n, end int) {
	var prefix [groupMove]byte
	skip := copy(prefix[:], group)
	for i, s := range spans {
		from, length := int(s.Start), int(s.End-s.Start)
		if length > keyMove || from+keyMove > len(text) || at+groupMove+keyMove > len(out) {
			return i, at
		}
		dst := (*[groupMove + keyMove]byte)(out[at : at+groupMove+keyMove : at+groupMove+keyMove])
		*(*[groupMove]byte)(dst[:]) = prefix
		moveKey(dst[skip:], text[from:from+keyMove:from+keyMove])
		spans[i] = kernel.Span{Start: uint32(at), End: uint32(at + skip + length)}
		at += skip + length
	}
	return len(spans), at
}
