package split

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"

	"example.com/wordcount/mr/internal/jsonfield"
	"example.com/wordcount/mr/internal/memory"
)

// A fieldReader turns a worker's batches of JSON lines into records.
type fieldReader struct {
	reader    *Reader
	extractor *jsonfield.Extractor
	records   jsonfield.Records
	buffer    buffer
}

func newFieldReader(r *Reader, account *memory.Account) *fieldReader {
	return &fieldReader{
		reader: r, extractor: jsonfield.New(r.config.Options.Field, r.config.Kernel),
		buffer: buffer{reader: r, account: account},
	}
}

// clear makes the records empty, with room for n bytes of text.
func (f *fieldReader) clear(n int) error {
	f.records.Reset()
	text, err := f.buffer.room(n)
	f.records.Text = text[:0]
	return err
}

func (f *fieldReader) reset() {
	f.records.Text = nil
	f.buffer.reset()
}

// parse extracts the records of some lines, and notes what it finds in p.
func (f *fieldReader) parse(p *part, lines []byte, offset int64, bad func(offset int64, cause error) error) error {
	if err := f.clear(len(lines)); err != nil {
		return located(p.name, offset, err)
	}
	if err := f.extractor.Extract(&f.records, lines, offset, bad); err != nil {
		return err
	}
	if f.records.Found > 0 {
		note(&p.search.found)
	} else if f.records.Seen > 0 && !p.search.found.Load() {
		note(&p.search.lacking)
		p.search.sample(lines)
	}
	return nil
}

// extract replaces the lines of b with their records.
func (f *fieldReader) extract(b *Batch, p *part) error {
	err := f.parse(p, b.Text, b.Offset, func(offset int64, cause error) error {
		if b.Last && p.sample != nil {
			// A bad last line with no end is what a broken download looks like. Leave
			// the file open to a replacement, which will count that line.
			if torn := b.Offset + int64(afterLastLine(b.Text)); offset >= torn {
				p.mark.Offset, p.mark.Ended = uint64(torn), false
				p.file.damaged.Store(true)
			}
		}
		return f.reader.tolerate(damaged(p.name, offset, cause))
	})
	b.Text, b.Ends, b.Offsets = f.records.Text, f.records.Ends, f.records.Offsets
	return err
}

// A fieldSearch finds out whether any record of a part has the field.
type fieldSearch struct {
	found   atomic.Bool
	lacking atomic.Bool // some sound record is without it
	// others holds the fields of a record that lacks it.
	others atomic.Pointer[[]string]
}

func (s *fieldSearch) sample(lines []byte) {
	for len(lines) > 0 && s.others.Load() == nil {
		n := afterFirstLine(lines)
		if fields := jsonfield.Fields(bytes.TrimSpace(lines[:n])); len(fields) > 0 {
			s.others.Store(&fields)
		}
		lines = lines[n:]
	}
}

// verdict is the error, if any, once every record has been seen.
func (s *fieldSearch) verdict(p *part) error {
	if !s.lacking.Load() || s.found.Load() {
		return nil
	}
	has := "no fields"
	if others := s.others.Load(); others != nil {
		has = fmt.Sprintf("%q", *others)
	}
	return located(p.name, nowhere, fmt.Errorf("no record has the --field %q; it has %s", p.file.reader.config.Options.Field, has))
}

// searchField looks for the field in all of a file that is divided, since this
// shard's range may happen to lack it. It nearly always ends with the first batch.
func (s *span) searchField(w *Worker) error {
	err := s.scan(w, s.textStart, s.file.size, func(lines []byte, offset int64) error {
		defer w.fields.reset()
		err := w.fields.parse(&s.part, lines, offset, func(int64, error) error { return nil })
		if err == nil && s.search.found.Load() {
			return io.EOF
		}
		return err
	})
	if err == io.EOF {
		return nil
	}
	return firstOf(err, s.search.verdict(&s.part))
}
