package unpack

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/codec"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/sniff"
	"example.com/wordcount/mr/internal/source"
)

var errZipChecksum = errors.New("the member has the wrong checksum or size")

// indexGrowth is about how much memory archive/zip and a map of the names take for a byte of the index.
const indexGrowth = 6

func isZip(head []byte) bool {
	for _, magic := range [...]string{"PK\x03\x04", "PK\x05\x06\x00\x00\x00\x00", "PK\x07\x08PK\x03\x04"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return false
}

// zipIndex reserves memory for the index before archive/zip reads it, since it
// keeps all of it. The index runs from the earliest offset asked for to the end.
type zipIndex struct {
	*io.SectionReader
	task  *schedule.Task // while the index is read
	lease *memory.Lease
}

func (z *zipIndex) ReadAt(p []byte, offset int64) (_ int, err error) {
	if size := indexGrowth * (z.Size() - offset); z.task != nil && (z.lease == nil || size > z.lease.Size()) {
		z.release(z.task)
		if z.lease, err = z.task.Reserve(size, "the index of a zip archive"); err != nil {
			return 0, err
		}
	}
	return z.SectionReader.ReadAt(p, offset)
}

func (z *zipIndex) release(t *schedule.Task) {
	if z.lease != nil {
		t.Release(z.lease)
		z.lease = nil
	}
}

// unzip unpacks the members of a zip file side by side.
func (u *Unpacker) unzip(t *schedule.Task, s *source.Source, visit Visitor) error {
	data, done, err := s.Random(t)
	if err != nil {
		return err
	}
	defer done()
	index := &zipIndex{SectionReader: data, task: t}
	defer index.release(t)
	archive, err := zip.NewReader(index, data.Size())
	if index.task = nil; errors.Is(err, zip.ErrFormat) {
		err = errors.New("the zip archive's index is missing or damaged")
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked
		return source.Damaged(s.Name, input.NoOffset, source.Unexpected(err))
	}
	document, _ := sniff.ZipIsDocument(func(yield func(string) bool) {
		for i := 0; i < len(archive.File) && yield(archive.File[i].Name); i++ {
		}
	})
	if wanted, err := u.admit(s, nil, document); !wanted {
		return err
	}

	u.set.Notes.Archives.Set()
	last := make(map[string]int, len(archive.File)) // of the members of one name, unpacking leaves this one
	for i, f := range archive.File {
		last[unpackedName(f.Name)] = i
	}
	var chosen []int
	dealt := 0
	for i, f := range archive.File {
		if f.Mode()&(fs.ModeDir|fs.ModeSymlink) == 0 && last[unpackedName(f.Name)] == i && u.selects(f.Name) {
			if dealt++; s.Owns(dealt) && !u.hides(f.Name) {
				chosen = append(chosen, i)
			}
		}
	}
	return t.Fork(len(chosen), func(t *schedule.Task, i int) error {
		f := archive.File[chosen[i]]
		return s.File.Tolerate(t.Context(), u.unzipMember(t, f, member(s.Origin, chosen[i]+1, f.Name, f.Modified), visit))
	})
}

func (u *Unpacker) unzipMember(t *schedule.Task, f *zip.File, o source.Origin, visit Visitor) error {
	compression, err := zipFormat(f)
	var raw io.Reader
	if err == nil {
		raw, err = f.OpenRaw()
	}
	if err != nil {
		return source.Damaged(o.Name, input.NoOffset, source.Unexpected(err))
	}
	s := source.New(o, raw)
	defer s.Close()
	return u.decompress(t, s, compression, o, func(decoded io.Reader) io.Reader { return &zipCheck{decoded: decoded, header: f} }, visit)
}

func zipFormat(f *zip.File) (codec.Format, error) {
	const encrypted = 1
	const deflate64, bzip2, lzma, zstd, xz = 9, 12, 14, 93, 95
	switch {
	case f.Flags&encrypted != 0:
		return codec.None, errors.New("the member is encrypted")
	case f.Method == zip.Store || f.CompressedSize64 == 0:
		return codec.None, nil
	}
	if format, ok := map[uint16]codec.Format{zip.Deflate: codec.Deflate, bzip2: codec.Bzip2, zstd: codec.Zstd, xz: codec.XZ}[f.Method]; ok {
		return format, nil
	}
	name, ok := map[uint16]string{deflate64: "Deflate64", lzma: "LZMA"}[f.Method]
	if !ok {
		name = fmt.Sprint(f.Method)
	}
	return codec.None, fmt.Errorf("zip compression method %s is not supported; unpack the archive first", name)
}

// zipCheck is a member whose end is clean only if its size and CRC are the stated ones.
type zipCheck struct {
	decoded io.Reader
	header  *zip.File
	size    uint64
	crc     uint32
}

func (c *zipCheck) Read(p []byte) (int, error) {
	n, err := c.decoded.Read(p)
	c.size += uint64(n)
	c.crc = crc32.Update(c.crc, crc32.IEEETable, p[:n])
	if err == io.EOF && (c.size != c.header.UncompressedSize64 || c.crc != c.header.CRC32) {
		err = errZipChecksum
	}
	return n, err
}
