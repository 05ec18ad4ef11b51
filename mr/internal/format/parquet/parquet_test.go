package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"example.com/wordcount/mr/internal/format/formattest"
	"example.com/wordcount/mr/internal/memory"
)

type meta struct {
	Title *string `parquet:"title,optional"`
}

type row struct {
	ID   int64    `parquet:"id"`
	Tags []string `parquet:"tags,list"`
	Text string   `parquet:"text"`
	Meta *meta    `parquet:"meta,optional"`
}

// cell is a value that is not null.
type cell struct {
	row  int64
	text string
}

func sample(n, words int) (rows []row, texts, titles []cell) {
	r := rand.New(rand.NewPCG(7, 8))
	for i := range int64(n) {
		var text strings.Builder
		for range r.IntN(words) {
			fmt.Fprintf(&text, "w%d ", r.IntN(1+r.IntN(300)))
		}
		next := row{ID: i, Tags: []string{"x", "y"}, Text: text.String()}
		if nulls := i/200%3 == 1; !nulls && r.IntN(4) > 0 {
			if next.Meta = new(meta); r.IntN(4) > 0 {
				next.Meta.Title = new(fmt.Sprint("title\n", r.IntN(20)))
				titles = append(titles, cell{i, *next.Meta.Title})
			}
		}
		rows, texts = append(rows, next), append(texts, cell{i, next.Text})
	}
	return rows, texts, titles
}

func write(tb testing.TB, rows []row, c compress.Codec, e encoding.Encoding, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	options = append(options, parquet.Compression(c), parquet.DefaultEncodingFor(parquet.ByteArray, e))
	if err := parquet.Write(&file, rows, options...); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// read returns the cells of a column.
func read(data []byte, fields ...string) (cells []cell, rows int64, err error) {
	result, err := formattest.Read(Format, data, len(data), fields...)
	for _, r := range result.Records {
		for _, value := range r.Values[0] {
			cells = append(cells, cell{r.Offset, value})
		}
	}
	return cells, int64(len(result.Records)), err
}

var (
	codecs    = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli}
	encodings = []encoding.Encoding{&parquet.Plain, &parquet.RLEDictionary, &parquet.DeltaLengthByteArray, &parquet.DeltaByteArray}
)

func TestEveryLayout(t *testing.T) {
	const groupRows = 600
	rows, texts, titles := sample(2*groupRows, 12)
	for _, c := range codecs {
		for _, e := range encodings {
			for version := 1; version <= 2; version++ {
				data := write(t, rows, c, e, parquet.DataPageVersion(version), parquet.PageBufferSize(1000), parquet.MaxRowsPerRowGroup(groupRows))
				if !isParquet(data) {
					t.Fatal("not known as Parquet")
				}
				for field, all := range map[string][]cell{"text": texts, "meta.title": titles} {
					if got, n, err := read(data, field); err != nil || n != 2*groupRows || !slices.Equal(got, all) {
						t.Errorf("%v, %v, version %d, %s: %d cells of %d in %d rows, %v", c, e, version, field, len(got), len(all), n, err)
					}
				}
			}
		}
	}
}

func TestLongValuesInStatistics(t *testing.T) {
	text := strings.Repeat("long ", 20_000)
	data := write(t, []row{{Text: text}}, &parquet.Snappy, &parquet.Plain, parquet.DataPageStatistics(true))
	if got, _, err := read(data, "text"); err != nil || !slices.Equal(got, []cell{{0, text}}) {
		t.Errorf("got %d cells and %v", len(got), err)
	}
}

func TestNoRows(t *testing.T) {
	data := write(t, nil, &parquet.Snappy, &parquet.Plain)
	if _, rows, err := read(data, "text"); !isParquet(data) || rows != 0 || err != nil {
		t.Errorf("got %d rows and %v", rows, err)
	}
}

func TestTextIsNoParquet(t *testing.T) {
	for _, text := range []string{"", "PAR1", "PAR1 is a receptor", "PARENTS and children"} {
		if isParquet([]byte(text)) {
			t.Errorf("%q is taken for Parquet", text)
		}
	}
}

func TestDamage(t *testing.T) {
	rows, _, titles := sample(30, 4)
	for i, e := range encodings {
		data := write(t, rows, codecs[i], e, parquet.DataPageVersion(1+i%2))
		for at := i; at < len(data); at += 3 {
			old := data[at]
			data[at] = 0xff
			// Pages have checksums. Their headers and the schema have none.
			got, n, err := read(data, "meta.title")
			if err == nil && (n != int64(len(rows)) || len(got) == len(titles) && !slices.Equal(got, titles)) {
				t.Fatalf("%v: damage at %d gives %d rows: %v", e, at, n, got)
			}
			data[at] = old
		}
	}
}

func TestFootersThatWouldExhaustMemory(t *testing.T) {
	for name, footer := range map[string][]byte{
		"a long list":  []byte("\x29\xfc\xff\xff\xff\xff\x07"),
		"deep structs": bytes.Repeat([]byte{0x1c}, 16<<20),
		"deep lists":   bytes.Repeat([]byte{0x19}, 16<<20),
	} {
		data := slices.Concat([]byte(magic), footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
		if _, _, err := read(data, "text"); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestHadoopLZ4(t *testing.T) {
	text := bytes.Repeat([]byte("some words "), 100)
	block := make([]byte, lz4.CompressBlockBound(len(text)))
	n, _ := lz4.CompressBlock(text, block, nil)
	sized := append(binary.BigEndian.AppendUint32(nil, uint32(n)), block[:n]...)
	oneBlock := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(2*len(text))), sized, sized)
	c := column{chunk: &chunk{codec: spec.Lz4}, budget: memory.NewBudget(1<<20, 1)}
	for times, page := range map[int][]byte{1: block[:n], 2: oneBlock, 4: bytes.Repeat(oneBlock, 2)} {
		got := make([]byte, times*len(text))
		if err := c.decompress(got, page); err != nil || !bytes.Equal(got, bytes.Repeat(text, times)) {
			t.Errorf("%d chunks: %v", times, err)
		}
	}
}

func public(t *testing.T, name string) []byte {
	data, err := os.ReadFile("../../../../../shared/data/" + name)
	if err != nil {
		t.Skip("the public test files are not beside the checkout")
	}
	return data
}

func TestOtherWriters(t *testing.T) {
	table, err := csv.NewReader(bytes.NewReader(public(t, "delta_byte_array_expect.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for column, field := range table[0] {
		var want []cell
		for i, record := range table[1:] {
			if record[column] != "" {
				want = append(want, cell{int64(i), record[column]})
			}
		}
		if got, _, err := read(public(t, "delta_byte_array.parquet"), field); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d cells of %d, %v", field, len(got), len(want), err)
		}
	}
	for name, field := range map[string]string{"lz4_raw_compressed_larger.parquet": "a", "rle-dict-snappy-checksum.parquet": "binary_field"} {
		data := public(t, name)
		got, _, err := read(data, field)
		if want := readByLibrary(t, data, field); err != nil || len(want) == 0 || !slices.Equal(got, want) || !isParquet(data) {
			t.Errorf("%s: %d cells of %d, %v", name, len(got), len(want), err)
		}
	}
}

func TestSparksLZ4(t *testing.T) {
	cells, _, err := read(public(t, "spark-lz4.parquet"), "text")
	words := 0
	for _, c := range cells {
		words += strings.Count(c.text, "tide")
	}
	if err != nil || words != 70_000 {
		t.Errorf("got %d words and %v", words, err)
	}
}

func readByLibrary(t *testing.T, data []byte, field string) (cells []cell) {
	r := parquet.NewReader(bytes.NewReader(data))
	column, _ := r.Schema().Lookup(strings.Split(field, ".")...)
	rows := make([]parquet.Row, 1)
	for i := range r.NumRows() {
		if n, err := r.ReadRows(rows); n != 1 {
			t.Fatal(err)
		}
		for _, value := range rows[0] {
			if value.Column() == column.ColumnIndex && !value.IsNull() {
				cells = append(cells, cell{i, string(value.ByteArray())})
			}
		}
	}
	return cells
}

// FuzzValues reaches what the checksums of pages keep from a fuzzer of whole files.
func FuzzValues(f *testing.F) {
	for i, e := range encodings {
		page, err := e.EncodeByteArray(nil, []byte("ababcb"), []uint32{0, 2, 5, 6})
		if err != nil {
			page, _ = e.EncodeInt32(nil, []int32{0, 1, 0})
		}
		f.Add(uint8(i), uint8(3), page)
	}
	f.Fuzz(func(t *testing.T, kind, n uint8, page []byte) {
		if n == 0 {
			return
		}
		if levels, err := decodeLevels(nil, page, int(n), 1+kind%7); err == nil && len(levels) != int(n) {
			t.Errorf("%d levels of %d", len(levels), n)
		}
		v := values{leaf: &leaf{physical: spec.ByteArray}, most: int(n)}
		_ = v.dictionary.load([]byte("\x01\x00\x00\x00a\x00\x00\x00\x00"), 2, 0)
		ok := v.load(encodings[int(kind)%len(encodings)].Encoding(), page, int(n)) == nil
		for ; ok && n > 0; n-- {
			var value []byte
			if value, ok = v.next(); len(value) > len(page) {
				t.Errorf("a value of %d bytes in a page of %d", len(value), len(page))
			}
		}
	})
}
