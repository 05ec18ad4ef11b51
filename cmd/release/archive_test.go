package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"testing"
	"time"
)

var (
	testMembers = []member{{"wordcount", 0o755, []byte("binary")}, {"man/wordcount.1", 0o644, []byte("page")}}
	testDate    = time.Date(2020, time.March, 4, 5, 6, 8, 0, time.UTC)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkMember(t *testing.T, want member, name string, info fs.FileInfo, r io.Reader) {
	t.Helper()
	content, err := io.ReadAll(r)
	must(t, err)
	if name != "top/"+want.name || info.Mode() != want.mode || !info.ModTime().Equal(testDate) || !bytes.Equal(content, want.content) {
		t.Errorf("%s reads back as %s, %v, %v, %q", want.name, name, info.Mode(), info.ModTime(), content)
	}
}

func TestTarKeepsMembers(t *testing.T) {
	var file bytes.Buffer
	must(t, writeTar(&file, "top", testMembers, testDate))
	unzipped, err := gzip.NewReader(&file)
	must(t, err)
	archive := tar.NewReader(unzipped)
	for _, want := range testMembers {
		header, err := archive.Next()
		must(t, err)
		checkMember(t, want, header.Name, header.FileInfo(), archive)
	}
}

func TestZipKeepsMembers(t *testing.T) {
	var file bytes.Buffer
	must(t, writeZip(&file, "top", testMembers, testDate))
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	must(t, err)
	for i, want := range testMembers {
		r, err := archive.File[i].Open()
		must(t, err)
		checkMember(t, want, archive.File[i].Name, archive.File[i].FileInfo(), r)
	}
}
