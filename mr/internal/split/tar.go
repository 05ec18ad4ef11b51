package split

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"strconv"
)

const tarBlock = 512

// isTar reports whether head starts with a tar header, or with most of one.
func isTar(head []byte) bool {
	const checksumAt, checksumLen, magicAt = 148, 8, 257
	if len(head) <= magicAt {
		return false
	}
	if magic := head[magicAt:]; bytes.HasPrefix(magic, []byte("ustar\x0000")) || bytes.HasPrefix(magic, []byte("ustar  \x00")) {
		return true
	}
	// The oldest format has no magic, only its checksum and the NULs that text lacks.
	if len(head) < tarBlock || bytes.IndexByte(head[:tarBlock], 0) < 0 {
		return false
	}
	stated, err := strconv.ParseUint(string(bytes.Trim(head[checksumAt:][:checksumLen], " \x00")), 8, 32)
	var sum uint64
	for i, b := range head[:tarBlock] {
		if i >= checksumAt && i < checksumAt+checksumLen {
			b = ' '
		}
		sum += uint64(b)
	}
	return err == nil && sum == stated
}

// tarMembers is the cursor of a tar file, or of several in a row.
type tarMembers struct {
	origin
	in      *feed
	read    int64
	archive *tar.Reader // nil after an end marker
	count   int
}

func newTarMembers(o origin, in *feed) *tarMembers {
	t := &tarMembers{origin: o, in: in}
	t.archive = tar.NewReader(t)
	return t
}

// Read feeds archive/tar, which would take the end of its input between two
// members for the end of the archive.
func (t *tarMembers) Read(p []byte) (int, error) {
	n, err := t.in.Read(p)
	if t.read += int64(n); err == io.EOF {
		if n > 0 {
			return n, nil
		}
		t.in.source.err = &readFailure{error: errors.New("the tar archive ends too early")}
		err = t.in.source.err
	}
	return n, err
}

func (t *tarMembers) step(w *Worker) (bool, error) {
	var err error
	if t.archive == nil {
		err = t.passPadding()
	} else {
		err = t.nextMember(w)
	}
	if err != nil && err != io.EOF {
		err = damaged(t.name, t.read, err)
	}
	return false, err
}

func (t *tarMembers) nextMember(w *Worker) error {
	// Next would pass what is left of a member in one step of any length.
	if _, err := fill(t.archive, w.buffer.empty(), readSplit); err != io.EOF {
		return err
	}
	header, err := t.archive.Next()
	if err == io.EOF {
		t.archive = nil
		return nil
	}
	if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // nothing is unpacked
		return err
	}
	t.count++
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		if w.reader.selectsMember(header.Name) {
			w.task.push(&content{origin: t.member(t.count, header.Name), source: t.archive})
		}
	}
	return nil
}

// passPadding reads on past the end marker, since a decoder checks its sum only at its own end.
func (t *tarMembers) passPadding() error {
	head := t.in.head()
	if len(head) == 0 {
		return firstOf(t.in.failure(), io.EOF)
	}
	zeros := len(head) - len(bytes.TrimLeft(head, "\x00"))
	switch {
	case zeros > 0:
		_, _ = t.in.Discard(zeros) // those bytes are in the buffer
		t.read += int64(zeros)
	case isTar(head):
		t.archive = tar.NewReader(t)
	default:
		return errors.New("the tar archive is followed by other data")
	}
	return nil
}

func (t *tarMembers) close() error { return nil }

func (r *Reader) selectsMember(name string) bool {
	selected := r.members.Selects(name)
	if selected {
		note(&r.choices.members)
	}
	return selected
}
