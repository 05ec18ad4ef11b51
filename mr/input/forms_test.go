package input_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"example.com/wordcount/mr/tokens"
)

// A form packs texts into one file. The single forms take only the first.
type form struct {
	name   string
	single bool
	field  string
	pack   func(texts ...string) []byte
}

func single(name, field string, pack func(string) []byte) form {
	return form{name, true, field, func(texts ...string) []byte { return pack(texts[0]) }}
}

var forms = []form{
	single("plain", "", func(s string) []byte { return []byte(s) }),
	single("bom", "", func(s string) []byte { return []byte("\ufeff" + s) }),
	single("utf16", "", func(s string) []byte { return wide(binary.LittleEndian, s) }),
	single("gzip", "", func(s string) []byte { return gzipped([]byte(s)) }),
	single("zstd of utf16", "", func(s string) []byte { return zstded(wide(binary.BigEndian, s)) }),
	single("jsonl", "text", jsonLines),
	single("jsonl.gz", "text", func(s string) []byte { return gzipped(jsonLines(s)) }),
	single("parquet", "text", parquetOf),
	{"tar", false, "", func(texts ...string) []byte { return tarred(members(texts)...) }},
	{"tar.gz", false, "", func(texts ...string) []byte { return gzipped(tarred(members(texts)...)) }},
	{"zip", false, "", func(texts ...string) []byte { return zipped(members(texts)...) }},
	{"zip and gzip in tar.zst", false, "", func(texts ...string) []byte {
		return zstded(tarred(member{"in.zip", zipped(members(texts[1:])...)}, member{"first.gz", gzipped([]byte(texts[0]))}))
	}},
	{"parquet in tar", false, "text", func(texts ...string) []byte {
		list := members(texts)
		for i := range list {
			list[i].data = parquetOf(texts[i])
		}
		return tarred(list...)
	}},
}

// texts returns those of the candidates that f packs.
func (f form) texts(candidates ...string) []string {
	if f.single {
		return candidates[:1]
	}
	return candidates
}

// configure makes j read f. Pairs do not cross from one record to the next.
func (f form) configure(j job) job {
	if j.Input.Field = f.field; f.field != "" {
		j.Tokens = tokens.Options{MaxLength: j.Tokens.MaxLength}
	}
	return j
}

type member struct {
	name string
	data []byte
}

func members(texts []string) (list []member) {
	for i, text := range texts {
		list = append(list, member{fmt.Sprintf("d/%d.txt", i), []byte(text)})
	}
	return list
}

// sure is for writes to memory.
func sure(err error) {
	if err != nil {
		panic(err)
	}
}

func put(w io.Writer, data []byte) {
	_, err := w.Write(data)
	sure(err)
}

func wide(order binary.AppendByteOrder, text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	put(w, data)
	sure(w.Close())
	return b.Bytes()
}

var zstdWriter = sync.OnceValue(func() *zstd.Encoder {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	sure(err)
	return w
})

func zstded(data []byte) []byte { return zstdWriter().EncodeAll(data, nil) }

func tarred(list ...member) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	sure(w.WriteHeader(&tar.Header{Name: "d/", Typeflag: tar.TypeDir}))
	for _, m := range list {
		sure(w.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.data))}))
		put(w, m.data)
	}
	sure(w.WriteHeader(&tar.Header{Name: "d/link", Typeflag: tar.TypeSymlink, Linkname: "0.txt"}))
	sure(w.Close())
	return b.Bytes()
}

// zipped stores and deflates by turns.
func zipped(list ...member) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i, m := range append(list[:len(list):len(list)], member{name: "d/"}) {
		f, err := w.CreateHeader(&zip.FileHeader{Name: m.name, Method: uint16(i%2) * zip.Deflate})
		sure(err)
		put(f, m.data)
	}
	sure(w.Close())
	return b.Bytes()
}

type row struct {
	ID   int     `json:"id" parquet:"id"`
	Text *string `json:"text,omitempty" parquet:"text,optional"`
}

// rowsOf makes a record of each line, with one that lacks the text before each third.
func rowsOf(text string) (list []row) {
	for i, line := range strings.Split(text, "\n") {
		if i%3 == 0 {
			list = append(list, row{ID: i})
		}
		list = append(list, row{i, &line})
	}
	return list
}

func jsonLines(text string) (data []byte) {
	for i, r := range rowsOf(text) {
		line, err := json.Marshal(r)
		sure(err)
		data = append(append(data, [...]string{"\n", "\r\n", "\r", "\n\n"}[i%4]...), line...)
	}
	return data
}

func parquetOf(text string) []byte {
	var b bytes.Buffer
	list := rowsOf(text)
	sure(parquet.Write(&b, list, parquet.MaxRowsPerRowGroup(int64(len(list)/5+1))))
	return b.Bytes()
}
