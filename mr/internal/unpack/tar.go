package unpack

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/format"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

const (
	tarBlock = 512
	// pixzIndex starts the list of members that pixz puts after the archive.
	pixzIndex = "\xa6\x4c\x32\x2e\xd6\x14\xae\xdb"
)

// isTar reports whether head starts with a tar header or most of one, or is all of an empty archive.
func isTar(head []byte) bool {
	const checksumAt, checksumLen, magicAt = 148, 8, 257
	if len(head) <= magicAt {
		return false
	}
	if magic := head[magicAt:]; bytes.HasPrefix(magic, []byte("ustar\x0000")) || bytes.HasPrefix(magic, []byte("ustar  \x00")) {
		return true
	}
	if n := len(head); n%tarBlock == 0 && n >= 2*tarBlock && n < format.HeadSize && leadingZeros(head) == n {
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

func leadingZeros(data []byte) int { return len(data) - len(bytes.TrimLeft(data, "\x00")) }

// tarInput feeds archive/tar, which would take the end of its input between two
// members for the end of the archive.
type tarInput struct {
	*source.Source
	read int64
}

func (in *tarInput) Read(p []byte) (int, error) {
	n, err := in.Source.Read(p)
	if in.read += int64(n); err == io.EOF && n == 0 {
		return 0, in.Break(errors.New("the tar archive ends too early"))
	} else if err == io.EOF {
		return n, nil
	}
	return n, err
}

// untar unpacks the members of a tar file, or of several in a row, each as a folder of its own.
func (u *Unpacker) untar(t *schedule.Task, s *source.Source, visit Visitor) error {
	u.set.Notes.Archives.Set()
	in := &tarInput{Source: s}
	archive, texts := tar.NewReader(in), u.newNameSet()
	defer func() { texts.close() }()
	for count := 0; ; {
		header, err := archive.Next()
		if err == io.EOF {
			var more bool
			if more, err = in.passPadding(t); more {
				texts.close()
				archive, texts = tar.NewReader(in), u.newNameSet()
				continue
			}
			return source.Damaged(s.Name, in.read, err)
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // nothing is unpacked
			return source.Damaged(s.Name, in.read, err)
		}
		count++
		o := member(s.Origin, count, header.Name, header.ModTime)
		if s.Part != "" || u.links.kept == nil {
			err = u.untarMember(t, count, o, header, archive, texts, visit)
		} else if err = u.relink(t, count, o, header, archive, visit); len(u.links.waiting) == 0 {
			return err
		}
		if err = cmp.Or(source.Fatal(s.Name, input.NoOffset, texts.err), err); err != nil {
			return err
		}
		// Next would pass what is left of a member in one step of any length.
		if err := source.Drain(t, archive, nil); err != nil {
			return source.Damaged(s.Name, in.read, err)
		}
	}
}

// untarMember unpacks the nth member. What has been counted stays so, and a member that replaces
// an earlier one is bad input. texts has the earlier ones that hold text, or were not read and may.
func (u *Unpacker) untarMember(t *schedule.Task, n int, o source.Origin, h *tar.Header, content io.Reader, texts *nameSet, visit Visitor) (err error) {
	isFile := h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeCont || h.Typeflag == tar.TypeGNUSparse
	isLink := h.Typeflag == tar.TypeLink
	if isLink && unpackedName(h.Linkname) == unpackedName(h.Name) { // as tar stores a file that it is given twice
		return t.Yield()
	}
	replaces, repeats := texts.has(h.Name), isLink && texts.has(h.Linkname)
	var hasText source.Flag
	switch {
	case !isFile && !replaces && !repeats || u.hides(h.Name) || !u.selects(h.Name):
		if err = t.Yield(); repeats || isFile && h.Size > 0 {
			hasText.Set()
		}
	case replaces:
		err = refuseMember(t, o, "it replaces an earlier member of that name, which has been counted", "unpack the archive")
	case repeats && u.isSideFile(&o, nil):
		err = t.Yield()
	case repeats && u.links.canReread && strings.Count(o.Part, "/") == 1:
		hasText.Set()
		err = cmp.Or(source.Fatal(o.Name, input.NoOffset, u.addLink(n, h)), t.Yield())
	case repeats:
		err = refuseMember(t, o, fmt.Sprintf("it is a hard link to %q, which cannot be read again from a pipe or from inside another archive", h.Linkname),
			"unpack the archive, or make it with tar --hard-dereference")
	default:
		err = u.enter(t, o, content, func(t *schedule.Task, s *source.Source) error {
			if len(s.Head()) > 0 {
				hasText.Set()
			}
			return visit(t, s)
		})
	}
	if hasText.IsSet() {
		texts.add(h.Name)
	}
	return err
}

func refuseMember(t *schedule.Task, o source.Origin, cause, wayOn string) error {
	err := source.Advise(o.Name, input.NoOffset, errors.New(cause), wayOn+"; Input.SkipBad leaves this member out")
	if err = o.File.Tolerate(t.Context(), err); err != nil {
		return err
	}
	return t.Yield()
}

// passPadding reads on past the end marker, since a decoder checks its sum only
// at its own end. It reports whether another archive follows.
func (in *tarInput) passPadding(t *schedule.Task) (more bool, err error) {
	for err == nil {
		head := in.Head()
		switch zeros := leadingZeros(head); {
		case len(head) == 0:
			return false, in.Failure()
		case zeros > 0:
			_, _ = in.Discard(zeros) // those bytes are in the buffer
			in.read, err = in.read+int64(zeros), t.Yield()
		case isTar(head):
			return true, nil
		case bytes.HasPrefix(head, []byte(pixzIndex)):
			return false, source.Drain(t, in.Source, nil)
		default:
			err = errors.New("the tar archive is followed by other data")
		}
	}
	return false, err
}
