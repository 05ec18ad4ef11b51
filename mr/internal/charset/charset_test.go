package charset

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestDecode(t *testing.T) {
	const bad = "\xff\xff\xff"
	for _, c := range []struct{ name, data, want string }{
		{"", "caf\xe9", "caf\xe9"},
		{"UTF8", "\xef\xbb\xbfcaf\xe9", "caf\xe9"},
		{"latin1", "caf\xe9\x80", "café\u0080"},
		{"cp1252", "caf\xe9\x80", "café€"},
		{"ascii", "caf\xe9", "caf" + bad},
		{"latin-1", "\xe9\x80", "é\u0080"},
		{"ISO8859_1", "\xe9\x80", "é\u0080"},
		{"iso8859-9", "\xfd\x80", "ı\u0080"},
		{"gbk", "\x94\x39\xfc\x36", "😀"},
		{"cp936", "\xb4\xca", "词"},
		{"cp932", "\x87\x40", "①"},
		{"cp949", "\x8c\x63", "똠"},
		{"euc_kr", "\xb0\xa1", "가"},
		{"cp950", "\xb5\xfc", "詞"},
		{"utf_16_le", "a\x00", "a"},
		{"utf-32", "\x00\x00\x00a", "a"},
		{"utf-32le", "a\x00\x00\x00\x00\xd8\x00\x00", "a" + bad},
		{"us-ascii", "caf\xe9", "caf" + bad},
		{"gb2312", "\xb4\xca \xc6", "词 " + bad},
		{"big5", "\xb5\xfc", "詞"},
		{"sjis", "\x8e\x8c", "詞"},
		{"gb18030", "\x84\x31\x95\x33\x84\x31\xa4\x37\xff\xb4\xca\x84\x31\xa4\x37", "\ufffd" + bad + "词\ufffd"},
		{"gbk", "\xef\xbb\xbf词", "词"},
		{"utf-16le", "a\x00\x3d\xd8\x00\xde", "a😀"},
		{"utf-16", "\x00a\xff\xfd", "a\ufffd"},
		{"", "\xff\xfe\xfd\xff\x3d\xd8a\x00\xfd\xff", "\ufffd" + bad + "a\ufffd"},
		{"", "\xfe\xff\x00a\x00", "a" + bad},
		{"", "\xff\xfe\x00\x00a\x00\x00\x00\xfd\xff\x00\x00\x00\x00\x11\x00", "a\ufffd" + bad},
	} {
		given, err := Lookup(c.name)
		if err != nil {
			t.Fatal(err)
		}
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
			found, markLen := given.Detect([]byte(c.data))
			r := wrap(strings.NewReader(c.data[markLen:]))
			if !found.IsUTF8() {
				r = found.NewReader(r)
			}
			if got, err := io.ReadAll(r); err != nil || string(got) != c.want {
				t.Errorf("%q in %q gives %q, %v; want %q", c.data, c.name, got, err, c.want)
			}
		}
	}
}

// The web's index would read all of these as a Windows code page.
func TestNamesOfISOTablesAreNotWindows(t *testing.T) {
	for _, name := range strings.Fields(`ansi_x3.4-1968 ascii cp819 csisolatin1 ibm819 iso-8859-1 iso-ir-100 iso8859-1 iso88591 iso_8859-1
		iso_8859-1:1987 l1 latin1 us-ascii csisolatin5 iso-8859-9 iso-ir-148 iso8859-9 iso88599 iso_8859-9 iso_8859-9:1989 l5 latin5`) {
		c, err := Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(c.NewReader(strings.NewReader("\x80"))); string(got) == "€" {
			t.Errorf("%s has a euro sign", name)
		}
	}
}

func TestUnknownNames(t *testing.T) {
	for _, name := range []string{"klingon", "utf-7", "iso-2022-kr"} {
		if _, err := Lookup(name); err == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}
