package split

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"example.com/wordcount/mr/internal/codec"
)

// indexGrowth is about how much memory archive/zip takes for a byte of the index.
const indexGrowth = 6

func isZip(head []byte) bool {
	for _, magic := range [...]string{"PK\x03\x04", "PK\x05\x06\x00\x00\x00\x00", "PK\x07\x08PK\x03\x04"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return false
}

// zipMembers is the cursor of a zip file.
type zipMembers struct {
	*indexed
	members []*zip.File
	next    int
	dealt   int
	opener  *task // while the index is read
}

func openZip(x *indexed, t *task) (cursor, error) {
	z := &zipMembers{indexed: x, opener: t}
	archive, err := zip.NewReader(z, x.size)
	if errors.Is(err, zip.ErrFormat) {
		err = errors.New("the zip archive's index is missing or damaged")
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked
		return nil, damaged(x.name, nowhere, unexpected(err))
	}
	note(&x.file.reader.choices.archives)
	z.members, z.opener = archive.File, nil
	return z, nil
}

// ReadAt charges for the index before archive/zip reads it, since it keeps all
// of it. The index runs from the earliest offset asked for to the end.
func (z *zipMembers) ReadAt(p []byte, offset int64) (int, error) {
	if size := indexGrowth * (z.size - offset); z.opener != nil && size > z.charged {
		z.file.reader.config.Budget.Leave(z.charged)
		z.charged = 0
		if err := z.opener.charge(size, "the index of a zip archive"); err != nil {
			return 0, err
		}
		z.charged = size
	}
	return z.indexed.ReadAt(p, offset)
}

func (z *zipMembers) step(w *Worker) (bool, error) {
	for z.next < len(z.members) {
		f := z.members[z.next]
		z.next++
		if !f.Mode().IsRegular() || !w.reader.selectsMember(f.Name) {
			continue
		}
		if z.dealt++; z.owns(z.dealt) {
			o := z.member(z.next, f.Name)
			w.spawn(o, &zipMember{origin: o, header: f})
			return false, nil
		}
	}
	return false, io.EOF
}

func (z *zipMembers) close() error { return z.release() }

// A zipMember is the cursor that opens a member, and then the check of its decoded bytes.
type zipMember struct {
	origin
	header *zip.File
	format codec.Format

	decoded io.Reader
	size    uint64
	crc     uint32
}

func zipFormat(f *zip.File) (codec.Format, error) {
	const encrypted = 1
	if f.Flags&encrypted != 0 {
		return codec.None, errors.New("the member is encrypted")
	}
	switch f.Method {
	case zip.Store:
		return codec.None, nil
	case zip.Deflate:
		return codec.Deflate, nil
	case 12:
		return codec.Bzip2, nil
	case 93:
		return codec.Zstd, nil
	case 95:
		return codec.XZ, nil
	}
	return codec.None, fmt.Errorf("zip compression method %d is not supported", f.Method)
}

func (m *zipMember) step(w *Worker) (_ bool, err error) {
	if m.format, err = zipFormat(m.header); err != nil {
		return false, damaged(m.name, nowhere, err)
	}
	raw, err := m.header.OpenRaw()
	if err != nil {
		return false, damaged(m.name, nowhere, unexpected(err))
	}
	if m.format == codec.None || m.header.CompressedSize64 == 0 {
		w.task.replace(&content{origin: m.origin, source: m.check(raw)})
	} else {
		w.task.replace(&content{origin: m.origin, source: raw, member: m})
	}
	return false, nil
}

func (m *zipMember) close() error { return nil }

// check returns decoded, with an end that is clean only if its size and CRC are the stated ones.
func (m *zipMember) check(decoded io.Reader) io.Reader {
	m.decoded = decoded
	return m
}

func (m *zipMember) Read(p []byte) (int, error) {
	n, err := m.decoded.Read(p)
	m.size += uint64(n)
	m.crc = crc32.Update(m.crc, crc32.IEEETable, p[:n])
	if err == io.EOF && (m.size != m.header.UncompressedSize64 || m.crc != m.header.CRC32) {
		err = zip.ErrChecksum
	}
	return n, err
}
