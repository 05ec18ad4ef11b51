package arrow

import (
	"bytes"
	"io"

	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/memory"
)

// A stream takes messages in order, and keeps what later ones depend on.
type stream struct {
	in           format.Input
	schema       *schema       // nil before the start and after the end
	dictionaries []*dictionary // by column
	replaced     []*dictionary
	rows         int64
}

func newStream(in format.Input) *stream {
	in.Head = nil
	return &stream{in: in, dictionaries: make([]*dictionary, len(in.Fields))}
}

// take returns the part that is all of a message, if that has rows.
// The body is read here only for a dictionary.
func (s *stream) take(m message, body *io.SectionReader) (p *part, err error) {
	switch {
	case (s.schema == nil) != (m.kind == schemaMessage):
		return nil, damaged("its messages are out of order")
	case m.kind == schemaMessage:
		s.schema, err = readSchema(m.header, s.in)
		return nil, err
	case m.kind == dictionaryMessage:
		return nil, s.readDictionary(m, body)
	case m.kind == endMessage: // another stream may follow, as after cat
		s.end()
		return nil, nil
	}
	b, err := readBatch(m, m.header, s.schema.inBatch, s.schema.all)
	if err != nil || b.rows == 0 {
		return nil, err
	}
	b.body, b.dictionaries = body, make([]entries, len(s.dictionaries))
	for column, d := range s.dictionaries {
		if d != nil { // a batch of nulls may come before its dictionary
			b.dictionaries[column] = d.entries
		}
	}
	s.rows += b.rows
	return &part{batch: b, budget: s.in.Budget, firstRow: s.rows - b.rows, to: b.rows}, nil
}

func (s *stream) readDictionary(m message, body *io.SectionReader) error {
	const idSlot, batchSlot, deltaSlot = 0, 1, 2
	var id int64
	var data object
	var isDelta bool
	if err := guard(func() error {
		id, data, isDelta = m.header.int64(idSlot), m.header.child(batchSlot), m.header.bool(deltaSlot)
		return nil
	}); err != nil {
		return err
	}
	for column, path := range s.schema.inDictionary {
		if len(path) == 0 || path[0].parent.dictionaryID != id {
			continue
		}
		b, err := readBatch(m, data, [][]*field{path}, path[0].parent.inDictionary)
		if err != nil {
			return err
		}
		if !isDelta || s.dictionaries[column] == nil {
			d, err := newDictionary(s.in.Budget)
			if err != nil {
				return err
			}
			s.replace(column, d)
		}
		b.body = body
		if err := s.dictionaries[column].append(b, s.in.Budget); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) replace(column int, d *dictionary) {
	if old := s.dictionaries[column]; old != nil {
		s.replaced = append(s.replaced, old)
	}
	s.dictionaries[column] = d
}

func (s *stream) end() {
	s.schema = nil
	for column := range s.dictionaries {
		s.replace(column, nil)
	}
}

func (s *stream) releaseReplaced() {
	for _, d := range s.replaced {
		d.release()
	}
	s.replaced = nil
}

func (s *stream) close() {
	s.end()
	s.releaseReplaced()
}

// A framer cuts a stream after whole messages.
type framer struct {
	*stream
	err error // it is given again, since the message that failed may have changed the stream
}

// framed is a record batch, and where its body lies in the source.
type framed struct {
	*part
	span
}

func (f *framer) Frame(data []byte, offset int64, atEOF bool) (n int, parse format.Parser, err error) {
	defer f.releaseReplaced()
	var batches []framed
	for err = f.err; err == nil; {
		var m message
		if m, err = cutMessage(data[n:]); err != nil {
			break
		}
		if need := max(m.size, m.bodyStart); m.size == 0 || need > int64(len(data)-n) {
			err = f.wait(need, len(data)-n, atEOF)
			break
		}
		var p *part
		if p, err = f.take(m, section(data[n:][m.bodyStart:m.size])); p != nil {
			p.body = nil // the data may move
			batches = append(batches, framed{p, span{offset + int64(n) + m.bodyStart, m.size - m.bodyStart}})
		}
		if err == nil {
			n += int(m.size)
		}
	}
	f.err = err
	return n, func(out *format.Builder, frame []byte, offset int64) error {
		for _, b := range batches {
			// A body may be empty, so a batch belongs to the frame that its header ends in.
			if start := b.offset - offset; start > 0 && start <= int64(len(frame)) {
				if err := b.parse(out, frame[start:][:b.size]); err != nil {
					return err
				}
			}
		}
		return nil
	}, err
}

// wait says why the rest of a message, of which only have bytes are there, cannot be waited for.
func (f *framer) wait(need int64, have int, atEOF bool) error {
	switch limit := f.in.Budget.Pool().Limit(); {
	case atEOF && have > 0:
		return errCutMessage
	case atEOF && f.schema != nil:
		return errNoEnd
	case need > limit:
		return &memory.TooLargeError{What: "a message of an Arrow stream", Need: need, Room: limit}
	}
	return nil
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (f framed) parse(out *format.Builder, body []byte) error {
	p, b := *f.part, *f.batch
	p.batch, b.body = &b, section(body)
	for _, d := range b.dictionaries {
		if d.owner != nil {
			if err := d.owner.acquire(); err != nil {
				return err
			}
			defer d.owner.release()
		}
	}
	lease, err := out.Reserve(p.Memory(), "an Arrow record batch")
	if err != nil {
		return err
	}
	defer lease.Release()
	rows := p.Open()
	defer rows.Close()
	for err == nil {
		err = rows.Next(out)
	}
	if err == io.EOF {
		return nil
	}
	return err
}
