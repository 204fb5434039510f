package action

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestABodyOfUnknownLengthIsHeldToTheLimit(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	if _, _, err := save(name, strings.NewReader("12345"), 4); !errors.Is(err, errDownloadTooLarge) {
		t.Fatalf("got %v", err)
	}
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("a part is left: %v", err)
	}
	if size, _, err := save(name, strings.NewReader("1234"), 4); size != 4 || err != nil {
		t.Fatalf("at the limit, got %d bytes and %v", size, err)
	}
}

func TestAFileKeepsOnlyAPlainExtension(t *testing.T) {
	for path, extension := range map[string]string{
		"/a.csv": ".csv", "/a.tar.gz": ".tar.gz", "/": "", "/a.": "", "/..": "", "/v1.2/a": "", `/a.b\c`: "", "/a.b c": "", "/a.0123456789": "",
	} {
		if got := fileName("child/get", &url.URL{Path: path}); !regexp.MustCompile(`^get-\w{12}` + regexp.QuoteMeta(extension) + `$`).MatchString(got) {
			t.Errorf("%s gives %s", path, got)
		}
	}
}
