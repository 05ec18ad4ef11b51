//go:build unix

package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	outsideTool  = regexp.MustCompile(`\b(curl|duckdb|irstlm|jq|rclone|spm_train)\b`)
)

// TestDocs runs the console blocks of a page in order, in one directory. A line
// that starts with "$ " is a command, which a backslash continues. The lines
// after it are all that it prints.
func TestDocs(t *testing.T) {
	for _, name := range []string{"datasets.md", "guide.md", "questions.md", "records.md", "recipes.md", "stores.md"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile("../../docs/" + name)
			s := newSandbox(t)
			s.check(err)
			s.check(os.CopyFS(s.dir, os.DirFS("testdata/docs")))
			if name == "datasets.md" {
				s.serveDatasets()
			}
			blocks := consoleBlock.FindAllSubmatch(page, -1)
			if len(blocks) == 0 {
				t.Fatal("the page has no commands")
			}
			for _, block := range blocks {
				session := "\n" + strings.ReplaceAll(string(block[1]), "\\\n", "")
				for _, step := range strings.Split(strings.TrimSuffix(session, "\n"), "\n$ ")[1:] {
					line, want, _ := strings.Cut(step+"\n", "\n")
					s.runStep(line, want)
				}
			}
		})
	}
}

func (s *sandbox) runStep(line, want string) {
	tool := outsideTool.FindString(line)
	if tool == "" {
		s.command("sh", "-c", line).prints(want)
		return
	}
	s.Run(tool, func(t *testing.T) {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
		(&sandbox{T: t, dir: s.dir, tmp: s.tmp, env: s.env}).command("sh", "-c", line).prints(want)
	})
}

// serveDatasets puts the sample files on the loopback interface: as a web site, and as buckets if rclone is at hand.
func (s *sandbox) serveDatasets() {
	site := httptest.NewServer(http.FileServer(http.Dir(s.dir)))
	s.Cleanup(site.Close)
	s.env = []string{"CRAWL=" + site.URL, "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1"}
	if _, err := exec.LookPath("rclone"); err != nil {
		return
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	address := free.Addr().String()
	s.check(free.Close())
	s.env = append(s.env, "RCLONE_CONFIG=", "AWS_CA_BUNDLE=", "AWS_EC2_METADATA_DISABLED=true", "RCLONE_CONFIG_S3_TYPE=s3", "RCLONE_CONFIG_S3_PROVIDER=Rclone",
		"RCLONE_CONFIG_S3_ENDPOINT=http://"+address, "RCLONE_CONFIG_S3_ACCESS_KEY_ID=key", "RCLONE_CONFIG_S3_SECRET_ACCESS_KEY=secret")
	server := s.command("rclone", "serve", "s3", "--addr", address, "--auth-key", "key,secret", s.dir).start()
	s.Cleanup(func() { server.status() }) // the end of the test kills it
	s.waitFor("the buckets", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
}
