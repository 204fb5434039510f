package action

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// maxDownload is the most that `read: file` saves, in bytes.
const maxDownload int64 = 16 << 30

var errDownloadTooLarge = fmt.Errorf("the body is larger than the limit of %d GiB for `read: file`", maxDownload>>30)

// download saves a reply's body in the run's folder. A file is there whole or not at all.
func (r *request) download(from *url.URL, response *http.Response) (any, error) {
	if response.ContentLength > maxDownload && response.Body != http.NoBody {
		return nil, errDownloadTooLarge
	}
	folder, err := r.run.makeFolder()
	if err != nil {
		return nil, cannotSave(err)
	}
	// The attempts of a call share their key, so each clears what a killed one has left.
	partial := filepath.Join(folder, r.Key+".partial")
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o700)); err != nil {
		return nil, cannotSave(err)
	}
	defer os.Remove(partial) //nolint:errcheck // an empty folder does no harm
	name := fileName(r.Node, from)
	growing, whole := filepath.Join(partial, name), filepath.Join(folder, name)
	size, sum, err := save(growing, bodyReader{response.Body}, maxDownload)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(growing, whole); err != nil {
		return nil, cannotSave(errors.Join(err, os.Remove(growing)))
	}
	return map[string]any{"path": whole, "bytes": int(size), "sha256": sum}, nil
}

// save writes a new file, and removes it if anything goes wrong.
func save(name string, body io.Reader, limit int64) (size int64, sum string, err error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, "", cannotSave(err)
	}
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(body, limit+1))
	if err == nil && size > limit {
		err = errDownloadTooLarge
	}
	if err == nil {
		err = file.Sync() // the journal is about to say that the file is there
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err == nil {
		return size, hex.EncodeToString(hash.Sum(nil)), nil
	}
	_ = os.Remove(name) // the first error is the news
	if onDisk, ok := errors.AsType[*fs.PathError](err); ok {
		err = cannotSave(onDisk.Err)
	}
	return 0, "", err
}

func cannotSave(err error) error {
	return fmt.Errorf("`read: file` cannot save the body in `run.dir`: %w", err)
}

// fileName is new each time, and takes nothing from the reply. It keeps a plain
// extension of the URL, since many programs and services go by it.
func fileName(node string, from *url.URL) string {
	const (
		plain            = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
		longestExtension = len(".parquet")
	)
	extension := path.Ext(from.Path)
	switch {
	case len(extension) < 2 || len(extension) > longestExtension || strings.Trim(extension[1:], plain) != "":
		extension = ""
	case strings.HasSuffix(from.Path, ".tar"+extension):
		extension = ".tar" + extension
	}
	return fmt.Sprintf("%.64s-%.12s%s", path.Base(node), strings.ToLower(rand.Text()), extension)
}
