package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// reference counts text in the plainest way.
func reference(text string) string {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var b strings.Builder
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&b, "%s\t%d\n", word, counts[word])
	}
	return b.String()
}

func compress(codec, text string) ([]byte, error) {
	var b bytes.Buffer
	var w io.WriteCloser
	var err error
	switch codec {
	case "gzip":
		w = gzip.NewWriter(&b)
	case "zstd":
		w, err = zstd.NewWriter(&b)
	case "xz":
		w, err = xz.WriterConfig{BlockSize: 64, DictCap: 1 << 12}.NewWriter(&b)
	case "lz4":
		w = lz4.NewWriter(&b)
	default:
		err = fmt.Errorf("unknown codec %q", codec)
	}
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(w, text)
	err = errors.Join(err, w.Close())
	return b.Bytes(), err
}

// largeKeys is enough distinct keys to spill several times under -S 64M.
const largeKeys = 3_000_000

// A corpus is a text whose counts are known without counting.
type corpus struct {
	path, text     string
	byKey, byCount string
}

// large holds every key once, then every 7th again, then every 49th, so that
// the occurrences of a key fall into different spills.
var large = sync.OnceValue(func() corpus {
	const first = 10_000_000 // all keys have as many digits, so they sort as numbers
	var text, byKey []byte
	var byCount [4][]byte
	for _, step := range []int{1, 7, 49} {
		for i := 0; i < largeKeys; i += step {
			text = append(strconv.AppendInt(text, int64(first+i), 10), '\n')
		}
	}
	for i := range largeKeys {
		count := 1
		if i%49 == 0 {
			count = 3
		} else if i%7 == 0 {
			count = 2
		}
		start := len(byKey)
		byKey = append(strconv.AppendInt(byKey, int64(first+i), 10), '\t', byte('0'+count), '\n')
		byCount[count] = append(byCount[count], byKey[start:]...)
	}
	path := filepath.Join(sharedDir, "large.txt")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		panic(err)
	}
	return corpus{path, string(text), string(byKey), string(slices.Concat(byCount[3], byCount[2], byCount[1]))}
})

// endless repeats one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}
