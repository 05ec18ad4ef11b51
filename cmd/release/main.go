// Release builds the archives that users download: for each platform the binary,
// the manual page, the shell completions and the documentation, and beside them
// their checksums.
//
//	go run ./cmd/release [-o dist] [-version v1.2.3] [-platforms linux/amd64,...]
//
// The same commit and Go version give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"

// generated maps the arguments of wordcount --generate to places in an archive.
var generated = []struct{ kind, name string }{
	{"man", "man/wordcount.1"},
	{"bash", "completions/wordcount.bash"},
	{"zsh", "completions/_wordcount"},
	{"fish", "completions/wordcount.fish"},
}

func main() {
	log.SetFlags(0)
	out := flag.String("o", "dist", "the `folder` for the archives")
	version := flag.String("version", "", "the version to build in (default: from git describe)")
	platforms := flag.String("platforms", allPlatforms, "the systems to build for")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := release(*out, *version, strings.Split(*platforms, ",")); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(out, version string, platforms []string) error {
	source, err := openCheckout(version)
	if err != nil {
		return err
	}
	defer source.close()
	documents, err := source.documents()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name, archive, err := source.archive(platform, documents)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// documents returns what is the same in every archive.
func (c *checkout) documents() ([]member, error) {
	native, err := c.build(runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	var members []member
	for _, g := range generated {
		content, err := c.run(nil, native, "--generate", g.kind)
		if err != nil {
			return nil, err
		}
		members = append(members, member{g.name, 0o644, content})
	}
	root := os.DirFS(c.root)
	for _, pattern := range []string{"README.md", "CHANGELOG.md", "LICENSE*", "docs/*.*"} {
		names, err := fs.Glob(root, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			content, err := fs.ReadFile(root, name)
			if err != nil {
				return nil, err
			}
			members = append(members, member{name, 0o644, content})
		}
	}
	return members, nil
}

// archive returns the file name and content of a platform's archive.
func (c *checkout) archive(platform string, documents []member) (string, []byte, error) {
	system, arch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, fmt.Errorf("a platform is one such as %s", allPlatforms)
	}
	path, err := c.build(system, arch)
	if err != nil {
		return "", nil, err
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{"wordcount", c.version, system, arch}, "-")
	members := slices.Concat([]member{{filepath.Base(path), 0o755, binary}}, documents)
	write, extension := writeTar, ".tar.gz"
	if system == "windows" {
		write, extension = writeZip, ".zip"
	}
	var archive bytes.Buffer
	err = write(&archive, folder, members, c.date)
	return folder + extension, archive.Bytes(), err
}
