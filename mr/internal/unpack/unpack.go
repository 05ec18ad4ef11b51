// Package unpack finds the sources inside a source: it takes off compression,
// archives and character encodings, in any nesting, and refuses or leaves out
// what is not text.
package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/charset"
	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/glob"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/sniff"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/walk"
)

// maxDepth is how many layers of compression and archive may lie around a text.
const maxDepth = 8

var errTooDeep = fmt.Errorf("archives and compression are nested more than %d deep", maxDepth)

// An Unpacker serves one job. It is safe for concurrent use.
type Unpacker struct {
	set      *source.Set
	budget   *memory.Budget
	members  glob.Set
	encoding charset.Charset
	isBinary func(head []byte) bool
	seed     maphash.Seed
	links    links // of one file, in the copy that Unpack makes
}

// A Visitor reads a source that has no layer left.
type Visitor func(*schedule.Task, *source.Source) error

// New returns an unpacker. What isBinary recognizes is passed on as it is.
func New(set *source.Set, budget *memory.Budget, isBinary func(head []byte) bool) (*Unpacker, error) {
	members, membersErr := glob.Compile(set.Options.Members)
	encoding, encodingErr := charset.Lookup(set.Options.Encoding)
	return &Unpacker{set, budget, members, encoding, isBinary, maphash.MakeSeed(), links{}}, errors.Join(membersErr, encodingErr)
}

// Unpack visits all that a file holds. Under SkipBad, damage ends only the layer that it is in.
func (u *Unpacker) Unpack(t *schedule.Task, file *source.Source, visit Visitor) error {
	own := *u
	own.links.canReread = file.Seekable
	defer func() { own.links.lease.Release() }()
	if err := own.unpack(t, file, visit); err != nil {
		return err
	}
	return own.countLinks(t, file, visit)
}

func (u *Unpacker) unpack(t *schedule.Task, s *source.Source, visit Visitor) error {
	return s.File.Tolerate(t.Context(), u.peel(t, s, visit))
}

func (u *Unpacker) peel(t *schedule.Task, s *source.Source, visit Visitor) error {
	head := s.Head()
	isTarred := isTar(head) // asked first, because it starts with a name that may look like anything
	compression := codec.None
	if !isTarred {
		compression = u.compression(t, s)
	}
	switch isPacked := isTarred || compression != codec.None; {
	case (isPacked || isZip(head)) && s.Depth >= maxDepth:
		return source.Damaged(s.Name, input.NoOffset, errTooDeep)
	case isPacked && !s.Owns(0):
		return s.Leave(t)
	case isTarred:
		return u.untar(t, s, visit)
	case isPacked:
		inner := s.Origin
		inner.Path = codec.TrimSuffix(s.Path)
		inner.Depth++
		return u.decompress(t, s, compression, inner, nil, visit)
	case u.isBinary(head):
		return visit(t, s)
	}
	verdict := sniff.Classify(s.Path, head)
	if isZip(head) && verdict.Class != sniff.Unreadable {
		verdict = sniff.Verdict{} // the start of a short one can look like anything
	}
	if wanted, err := u.admit(s, head, verdict); !wanted {
		return err
	} else if isZip(head) {
		return u.unzip(t, s, visit)
	}
	return u.decode(t, s, visit)
}

// compression returns that of s, or None. A command may have decoded its file or
// passed it on, so the file's name decides only if the output bears it out.
func (u *Unpacker) compression(t *schedule.Task, s *source.Source) codec.Format {
	head := s.Head()
	f := codec.Sniff(s.Path, head)
	if f == codec.None && s.StoredAs != "" {
		if named := codec.Sniff(s.StoredAs, head); named != codec.None && (sniff.IsNoise(head) || u.isWhole(t, named, head)) {
			return named
		}
	}
	return f
}

// isWhole reports whether head is all of a sound stream. A short one can look like text.
func (u *Unpacker) isWhole(t *schedule.Task, f codec.Format, head []byte) bool {
	if len(head) == format.HeadSize {
		return false
	}
	lease, err := t.Reserve(codec.Memory(f, head), "the "+f.String()+" decoder")
	if err != nil {
		return false
	}
	defer t.Release(lease)
	decoder, err := codec.NewReader(f, bytes.NewReader(head), codec.Options{Budget: u.budget, Lease: lease})
	if err != nil {
		return false
	}
	defer decoder.Close()
	return source.Drain(t, decoder, nil) == nil
}

// admit reports whether a source is to be read, and if not whether that is an error.
func (u *Unpacker) admit(s *source.Source, head []byte, v sniff.Verdict) (wanted bool, err error) {
	o := &u.set.Options
	switch {
	case u.isSideFile(&s.Origin, head):
		return false, nil
	case o.Text || v.Class == sniff.Text:
		return true, nil
	case v.Class == sniff.UTF16LE || v.Class == sniff.UTF16BE:
		if !u.encoding.IsUTF8() {
			return true, nil
		}
	case v.Class == sniff.NoText && !s.IsNamed():
		u.set.Notes.NoText.Add(s.Name)
		return false, nil
	}
	return false, source.Advise(s.Name, input.NoOffset, errors.New("it is "+v.What), v.Advice)
}

// isSideFile reports, and notes, a file that is left out because it only describes the records.
func (u *Unpacker) isSideFile(o *source.Origin, head []byte) bool {
	is := len(u.set.Options.AllFields()) > 0 && !o.IsNamed() && sniff.IsSideFile(o.Path, head)
	if is {
		u.set.Notes.SideFiles.Add(o.Name)
	}
	return is
}

// decompress unpacks what s decodes to. check, if not nil, stands between the decoder and its reader.
func (u *Unpacker) decompress(t *schedule.Task, s *source.Source, f codec.Format, inner source.Origin, check func(io.Reader) io.Reader, visit Visitor) error {
	if err := s.File.Condemned(inner); err != nil {
		return err
	}
	lease, err := t.Reserve(codec.Memory(f, s.Head()), "the "+f.String()+" decoder")
	if err != nil {
		return source.Fatal(s.Name, input.NoOffset, err)
	}
	defer t.Release(lease)
	decoder, err := codec.NewReader(f, s, codec.Options{Budget: u.budget, Lease: lease, Parallel: t.SpareCores})
	if err != nil {
		return source.Damaged(s.Name, 0, source.Unexpected(err))
	}
	defer decoder.Close()
	decoded := io.Reader(decoder)
	if check != nil {
		decoded = check(decoder)
	}
	return u.enter(t, inner, checked{decoded, inner}, visit)
}

// checked marks a layer as corrupt when its decoding or its checksum fails.
type checked struct {
	io.Reader
	origin source.Origin
}

func (c checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil && (codec.IsCorrupt(err) || err == errZipChecksum) {
		c.origin.File.Condemn(c.origin, err)
	}
	return n, err
}

func (u *Unpacker) enter(t *schedule.Task, o source.Origin, r io.Reader, visit Visitor) error {
	s := source.New(o, r)
	defer s.Close()
	return u.unpack(t, s, visit)
}

// decode visits the text of s as UTF-8, without its byte order mark.
func (u *Unpacker) decode(t *schedule.Task, s *source.Source, visit Visitor) error {
	head := s.Head()
	// A head that is cut short and has NULs is a damaged tar header, and not text.
	if err := s.Failure(); err != nil && len(head) < tarBlock && bytes.Contains(head, []byte{0, 0, 0, 0}) {
		return source.Damaged(s.Name, input.NoOffset, err)
	}
	encoding, mark := u.encoding.Detect(head)
	if encoding.IsUTF8() {
		s.SkipMark(mark)
		return visit(t, s)
	} else if !s.Owns(0) {
		return s.Leave(t)
	}
	s.SkipMark(mark)
	inner := s.Origin
	inner.Depth++
	text := source.New(inner, encoding.NewReader(s))
	defer text.Close()
	text.Encoding = encoding
	return visit(t, text)
}

// member returns the origin of the nth member of an archive.
func member(archive source.Origin, n int, name string, modified time.Time) source.Origin {
	return source.Origin{
		File: archive.File, Name: archive.Name + ":" + name, Part: archive.Part + "/" + strconv.Itoa(n),
		Path: path.Join(path.Dir(archive.Path), name), Modified: modified, Depth: archive.Depth + 1,
	}
}

func (u *Unpacker) selects(name string) bool {
	selected := u.members.Selects(name)
	if selected && !u.hides(name) {
		u.set.Notes.Members.Set()
	}
	return selected
}

func (u *Unpacker) hides(name string) bool {
	hidden := !u.set.Options.Hidden && slices.ContainsFunc(strings.Split(name, "/"), walk.Hides)
	if hidden {
		u.set.Notes.Hidden.Set()
	}
	return hidden
}

// CheckMembers reports, once all is read, patterns that have selected no member.
func (u *Unpacker) CheckMembers() error {
	if n, patterns := &u.set.Notes, u.set.Options.Members; len(patterns) > 0 && n.Archives.IsSet() && !n.Members.IsSet() && !n.Unread.IsSet() {
		return fmt.Errorf("no member of an archive matches Input.Members %q", patterns)
	}
	return nil
}
