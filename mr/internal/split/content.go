package split

import (
	"bytes"
	"io"

	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/column"
)

// A kind is what some content turns out to be.
type kind uint8

const (
	textKind kind = iota
	compressedKind
	tarKind
	zipKind
	parquetKind
)

// hasIndex reports whether the pieces of the content are found from its end.
func (k kind) hasIndex() bool { return k == zipKind || k == parquetKind }

func classify(head []byte) kind {
	switch {
	case isTar(head): // first, because it starts with a name that may look like anything
		return tarKind
	case codec.Sniff("", head) != codec.None:
		return compressedKind
	case isZip(head):
		return zipKind
	case column.IsParquet(head):
		return parquetKind
	}
	return textKind
}

// A content is the cursor of a stream of unknown kind. It looks at the start,
// pushes the cursor for what it finds, and keeps the decoder alive beneath it.
type content struct {
	origin
	source io.Reader
	// undecided says that it is not known yet whether this shard counts it.
	undecided bool
	// member is set if source is the compressed form of a zip member.
	member *zipMember

	in       *feed
	opened   bool
	decoder  io.Closer
	admitted admission
}

func (c *content) step(w *Worker) (bool, error) {
	if c.opened {
		return false, io.EOF
	}
	w.source = c.name
	if c.in == nil {
		c.in = newFeed(c.source)
	}
	next, err := c.open(w, c.in.head())
	if err != nil {
		return false, err
	}
	c.opened = true
	w.task.push(next)
	return false, nil
}

func (c *content) open(w *Worker, head []byte) (cursor, error) {
	r := w.reader
	if c.member != nil {
		return c.decompress(w, c.member.format, head)
	}
	kind := classify(head)
	switch {
	case c.undecided && !kind.hasIndex() && !r.owns(head):
		note(&r.choices.passed)
		return &drain{c.name, c.in}, nil
	case kind == textKind:
		// What breaks off this early and is not text is the start of an archive.
		if err := c.in.failure(); err != nil && len(head) < tarBlock && bytes.Contains(head, []byte{0, 0, 0, 0}) {
			return nil, damaged(c.name, nowhere, err)
		}
		return newStream(c.origin, c.in)
	case c.depth >= maxDepth:
		return nil, damaged(c.name, nowhere, errTooDeep)
	case kind == compressedKind:
		return c.decompress(w, codec.Sniff("", head), head)
	case kind == tarKind:
		note(&r.choices.archives)
		return newTarMembers(c.origin, c.in), nil
	}
	indexed := &indexed{origin: c.origin, kind: kind, turn: nowhere}
	if c.depth == 0 {
		indexed.turn = r.turn(head)
	}
	if c.depth == 0 && c.file.sized {
		indexed.data, indexed.size = c.file.handle, c.file.size
		return indexed.open(w.task)
	}
	return newSpool(indexed, c.in)
}

func (c *content) decompress(w *Worker, format codec.Format, head []byte) (_ cursor, err error) {
	r := w.reader
	if c.admitted, err = w.task.admit(codec.Memory(format, head), "the "+format.String()+" decoder"); err != nil {
		return nil, located(c.name, nowhere, err)
	}
	decoder, err := codec.NewReader(format, c.in, codec.Options{Budget: r.config.Budget, Parallel: r.schedule.spareCores})
	if err != nil {
		return nil, damaged(c.name, 0, unexpected(err))
	}
	c.decoder = decoder
	if c.member != nil {
		return &content{origin: c.origin, source: c.member.check(decoder)}, nil
	}
	return &content{origin: c.inner(), source: decoder}, nil
}

func (c *content) close() error {
	if c.decoder != nil {
		_ = c.decoder.Close() // reading has reported whatever was wrong
		c.decoder = nil
	}
	c.admitted.leave()
	if c.in != nil {
		c.in.close()
	}
	return nil
}

// A drain is the cursor of a stream that is another shard's. Its writer would fail if it were not read.
type drain struct {
	name string
	in   *feed
}

func (d *drain) step(w *Worker) (bool, error) {
	_, err := fill(d.in, w.buffer.empty(), readSplit)
	if err != nil && err != io.EOF {
		err = damaged(d.name, nowhere, err)
	}
	return false, err
}

func (d *drain) close() error { return nil }
