package sniff

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// zipOf stores each "name=content".
func zipOf(t *testing.T, members ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, member := range members {
		name, content, _ := strings.Cut(member, "=")
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		if err == nil {
			_, err = w.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestText(t *testing.T) {
	texts := []string{
		"", "a", "a\x00", "a a\x00 a\x00b \x00 \x00\x00\n", "\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\x03\x91\x00\x00\xfe unknown bytes",
		"MZ\x01Mozambique\x01" + strings.Repeat("莫桑比克", 30), "MZ.txt\x00BM.txt\x00", "\x1b[1mBM \xe9",
		"%PDF-1.4 starts a PDF\n", "see %PDF-1.4\n", "version https://git-lfs.github.com/spec/v1 starts a pointer\n",
		"PAR1\x15\x00\x00\x00%PDF-", "ARROW1\x00\x00", "\xff\xff\xff\xff\x10\x00\x00\x00", "WARC/1.0\r\n\r\n%PDF-1.4\n\x00\x00",
		zipOf(t, "a.pdf=%PDF-1.4\n"), zipOf(t, "META-INF/MANIFEST.MF=", "A.class="), zipOf(t),
		encode(t, charmap.ISO8859_1, "BM café"), encode(t, simplifiedchinese.GBK, "MZ 词"),
		encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "ebb and flow"),
		encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "ebb and flow"),
		encode(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "ebb and flow"),
		encode(t, utf32.UTF32(utf32.BigEndian, utf32.UseBOM), "ebb and flow"),
	}
	for _, word := range strings.Fields("MZ BM GIF89a ID3 OggS ORC PARE Rar! fLaC RIFF OTTO wOFF LZIP SEQ Obj x^ !<arch> P1") {
		texts = append(texts, word+" is how it starts\n")
	}
	for _, text := range texts {
		if got := Classify("f", []byte(text)); got != (Verdict{}) {
			t.Errorf("%.40q is %s", text, got.What)
		}
	}
}

func TestWhatIsNotText(t *testing.T) {
	padding := strings.Repeat("\x00", 64)
	for _, c := range []struct {
		head  string
		class Class
		what  string
	}{
		{"7z\xbc\xaf\x27\x1c\x00\x04", Unreadable, "7z"},
		{"Rar!\x1a\x07\x01\x00" + padding, Unreadable, "rar"},
		{"\x1f\x9d\x90a", Unreadable, ".Z"},
		{"LZIP\x01\x0c\x00\x30\x88", Unreadable, "lzip"},
		{"\x89LZO\x00\r\n\x1a\n", Unreadable, "lzo"},
		{"%PDF-1.4\n1 0 obj\n", Unreadable, "PDF"},
		{"ORC\x11\x00\x00\x0a\x06", Unreadable, "ORC"},
		{"Obj\x01\x04\x16avro.schema\x10\"string\"", Unreadable, "Avro"},
		{"SEQ\x06\x19org.apache.hadoop.io.Text" + padding, Unreadable, "sequence"},
		{"SQLite format 3\x00\x10" + padding, Unreadable, "SQLite"},
		{"PARE\x2c\x00\x00\x00", Unreadable, "encrypted"},
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + padding, Unreadable, "office"},
		{"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", Unreadable, "LFS"},
		{zipOf(t, "[Content_Types].xml=", "word/document.xml="), Unreadable, "Word"},
		{zipOf(t, "[Content_Types].xml=", "xl/workbook.xml="), Unreadable, "office"},
		{zipOf(t, "mimetype=application/epub+zip"), Unreadable, "EPUB"},
		{zipOf(t, "mimetype=application/vnd.oasis.opendocument.spreadsheet"), Unreadable, "office"},
		{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", NoText, "image"},
		{"\xff\xd8\xff\xe0\x00\x10JFIF\x00\x01", NoText, "image"},
		{"GIF89a\x01\x00\x01\x00\x80\x00\x00", NoText, "image"},
		{"RIFF\x24\x00\x00\x00WAVEfmt " + strings.Repeat("\x20\x00", 200), NoText, "sound"},
		{"\x00\x00\x00\x18ftypisom" + padding, NoText, "video"},
		{"\x00\x01\x00\x00\x00\x13\x01\x00\x00\x04\x00\x30FFTM", NoText, "font"},
		{"wOF2\x00\x01\x00\x00" + padding, NoText, "font"},
		{"\x7fELF\x02\x01\x01" + padding, NoText, "program"},
		{encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "BM café"), UTF16LE, "utf-16le"},
		{encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "прилив и отлив"), UTF16LE, "utf-16le"},
		{encode(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "ebb and flow"), UTF16BE, "utf-16be"},
		{encode(t, utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "潮 tide"), UTF16LE, "utf-32le"},
	} {
		if got := Classify("f", []byte(c.head)); got.Class != c.class || !strings.Contains(got.What, c.what) || got.Advice == "" {
			t.Errorf("%.30q is %+v, want class %d and %q", c.head, got, c.class, c.what)
		}
	}
}

func TestZipIsDocument(t *testing.T) {
	for names, want := range map[string]bool{
		"word/numbering.xml word/document.xml [Content_Types].xml": true,
		"xl/workbook.xml [Content_Types].xml":                      true,
		"word/document.xml":                                        false,
		"[Content_Types].xml lib/a.dll":                            false,
	} {
		if _, got := ZipIsDocument(slices.Values(strings.Fields(names))); got != want {
			t.Errorf("%s: %v", names, got)
		}
	}
}

func TestIsSideFile(t *testing.T) {
	for names, want := range map[string]bool{
		"README d/README.md README.zh-CN.md LICENSE.txt LICENSE-MIT SHA256SUMS a.jsonl.gz.md5 dataset_info.json CITATION.cff": true,
		"readme_part1.jsonl readme_part1 readme.json license.csv licenses.txt notice.jsonl.gz README/a load.py state.json":    false,
	} {
		for name := range strings.FieldsSeq(names) {
			if IsSideFile(name, nil) != want {
				t.Errorf("%s: %v", name, !want)
			}
		}
	}
}

func BenchmarkClassify(b *testing.B) {
	for name, text := range map[string]string{"ascii": "ebb and flow ", "chinese": "潮涨潮落。", "latin1": "caf\xe9 au lait "} {
		b.Run(name, func(b *testing.B) {
			head := bytes.Repeat([]byte(text), 5000)
			for b.Loop() {
				Classify("f", head)
			}
		})
	}
}
