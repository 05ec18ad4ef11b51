package arrow

import (
	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/format/table"
)

// A cursor reads the items of an array, in ascending order.
type cursor struct {
	*array
	column int
	valid  *buffer // a bit for each item, if there are nulls
	values *buffer // or their offsets, views or indexes
	data   *buffer // what offsets point into; for views, the whole body
	end    int64   // the last offset that was read
	bit    [1]byte

	viewed     []*buffer // what views point into, if the batch is compressed
	child      *cursor
	dictionary entries
}

// newCursor returns the cursor of the first of some arrays, each the parent of the
// next. The buffers that it needs are added to the reader's, and not opened yet.
func (r *reader) newCursor(arrays []array, column int) (c *cursor, err error) {
	c = &cursor{array: &arrays[0], column: column}
	locate := func(i int) (b *buffer) {
		if err == nil {
			b, err = r.locate(c.buffers[i])
		}
		if err == nil {
			r.windowed = append(r.windowed, b)
		}
		return b
	}
	if c.hasNulls {
		c.valid = locate(0)
	}
	if len(c.buffers) > 1 {
		c.values = locate(1)
	}
	switch {
	case c.layout == binaryLayout:
		c.data = locate(2)
	case c.layout == indexLayout:
		c.dictionary = r.dictionaries[column]
	case c.layout == viewLayout && r.codec == codec.None:
		c.data = &buffer{stored: r.body, size: r.body.Size()}
		r.windowed = append(r.windowed, c.data)
	case c.layout == viewLayout:
		for i := 2; i < len(c.buffers) && err == nil; i++ {
			var b *buffer
			b, err = r.locate(c.buffers[i])
			c.viewed = append(c.viewed, b)
		}
		r.loaded = append(r.loaded, c.viewed...)
	}
	if err == nil && len(arrays) > 1 {
		c.child, err = r.newCursor(arrays[1:], column)
	}
	if err == nil && !c.fits() {
		err = errBatch
	}
	return c, err
}

// fits reports whether there is room for all items, so that no product of an index overflows.
func (c *cursor) fits() bool {
	switch c.layout {
	case fixedLayout:
		return c.length <= c.values.size/int64(c.width)
	case fixedListLayout:
		return c.width == 0 || c.length <= c.child.length/int64(c.width)
	case structLayout:
		return c.length <= c.child.length
	}
	return true
}

// read adds the values of item i, which is below the array's length, to out.
func (c *cursor) read(out table.Sink, i int64) error {
	if c.hasNulls {
		if bits, err := c.valid.peek(i/8, 1); err != nil || bits[0]>>(i%8)&1 == 0 {
			return err
		}
	}
	switch width := int64(c.width); c.layout {
	case structLayout:
		return c.child.read(out, i)
	case listLayout, fixedListLayout:
		from, to, err := c.extent(i, i+1)
		for ; err == nil && from < to; from++ {
			err = c.child.read(out, from)
		}
		return err
	case binaryLayout:
		from, to, err := c.extent(i, i+1)
		if err != nil {
			return err
		}
		return c.addBytes(out, c.data, span{from, to - from})
	case bitLayout:
		bits, err := c.values.peek(i/8, 1)
		if err != nil {
			return err
		}
		c.bit[0] = bits[0] >> (i % 8) & 1
		return c.text.Add(out, c.column, c.bit[:])
	case fixedLayout:
		if c.text.Kind == table.Bytes {
			return c.addBytes(out, c.values, span{i * width, width})
		}
	}
	value, err := c.values.peek(i*int64(c.width), c.width)
	switch {
	case err != nil:
		return err
	case c.layout == viewLayout:
		return c.addView(out, value)
	case c.layout == indexLayout && c.text.Kind == table.Int:
		return c.dictionary.add(out, c.column, uint64(table.Signed(value)))
	case c.layout == indexLayout:
		return c.dictionary.add(out, c.column, table.Unsigned(value))
	}
	return c.text.Add(out, c.column, value)
}

// extent returns the bytes, or the items of the child, that the items from first up to last take.
func (c *cursor) extent(first, last int64) (from, to int64, err error) {
	width := int64(c.width)
	switch c.layout {
	case structLayout:
		return first, last, nil
	case fixedListLayout:
		return first * width, last * width, nil
	}
	if from, err = c.offset(first); err == nil {
		to, err = c.offset(last)
	}
	if err == nil && (c.child != nil && to > c.child.length || c.data != nil && to > c.data.size) {
		err = errValues
	}
	return from, to, err
}

// offset refuses to go back, which would let a small batch stand for any amount of work.
func (c *cursor) offset(i int64) (int64, error) {
	value, err := c.values.peek(i*int64(c.width), c.width)
	if err != nil {
		return 0, err
	}
	offset := table.Signed(value)
	if offset < c.end {
		return 0, damaged("its offsets go backwards")
	}
	c.end = offset
	return offset, nil
}

func (c *cursor) addBytes(out table.Sink, from *buffer, s span) error {
	room, err := out.Room(int(s.size))
	if err == nil {
		err = from.read(room[:s.size], s.offset)
	}
	if err != nil {
		return err
	}
	return out.End(c.column, int(s.size))
}

// A view is a size and then a short value itself, or else the first bytes of a
// long one, the number of its buffer, and its offset there.
const maxInline = viewSize - 4

func (c *cursor) addView(out table.Sink, view []byte) error {
	if size := table.Unsigned(view[:4]); size <= maxInline {
		return c.text.Add(out, c.column, view[4:][:size])
	}
	from, s, err := c.target(view)
	if err != nil {
		return err
	}
	return c.addBytes(out, from, s)
}

// target returns where the value of a long view lies.
func (c *cursor) target(view []byte) (*buffer, span, error) {
	size, i, offset := int64(table.Unsigned(view[:4])), int(table.Unsigned(view[8:12])), int64(table.Unsigned(view[12:]))
	switch targets := c.buffers[2:]; {
	case i >= len(targets):
	case c.data != nil && offset+size <= targets[i].size:
		return c.data, span{targets[i].offset + offset, size}, nil
	case c.data == nil && offset+size <= c.viewed[i].size:
		return c.viewed[i], span{offset, size}, nil
	}
	return nil, span{}, errValues
}
