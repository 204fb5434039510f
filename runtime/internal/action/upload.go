package action

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// upload is a body with files in it, which are read as it is sent.
type upload struct {
	pieces []*io.SectionReader
	files  []*os.File
}

// attachFiles gives a request the body that `body_file` or `files` describes, if
// there is one. The upload is to be closed once the reply has been read.
func (r *request) attachFiles(request *http.Request) (*upload, *reply) {
	u := &upload{}
	var name string
	var err error
	if path, given := r.args["body_file"]; given {
		name, err = "body_file", u.addBody(r, request.Header, path)
	} else if _, given := r.args["files"]; given {
		name, err = "files", u.addForm(r, request.Header)
	} else {
		return u, nil
	}
	if err != nil {
		u.close()
		return nil, new(badArgument(name, "%v", err))
	}
	request.ContentLength = 0
	for _, piece := range u.pieces {
		request.ContentLength += piece.Size()
	}
	request.Body, request.GetBody = u.body(), func() (io.ReadCloser, error) { return u.body(), nil }
	return u, nil
}

// body starts from the beginning each time.
func (u *upload) body() io.ReadCloser {
	var readers []io.Reader
	for _, piece := range u.pieces {
		if piece.Size() > 0 {
			readers = append(readers, io.NewSectionReader(piece, 0, piece.Size()))
		}
	}
	if readers == nil { // or it would be sent without a length
		return http.NoBody
	}
	return io.NopCloser(io.MultiReader(readers...))
}

func (u *upload) close() {
	for _, file := range u.files {
		_ = file.Close() // nothing was written
	}
}

func (u *upload) addBody(r *request, header http.Header, value any) error {
	path, ok := value.(string)
	if !ok {
		return fmt.Errorf("it is %s, not the path of a file", jsonvalue.Describe(value))
	}
	if header.Get("Content-Type") == "" {
		header.Set("Content-Type", mediaTypeOf(path))
	}
	return u.addFile(r, "", path)
}

// addForm puts the fields of `form` first: a service such as S3 ignores what follows a file.
func (u *upload) addForm(r *request, header http.Header) error {
	var framing bytes.Buffer
	form := multipart.NewWriter(&framing)
	header.Set("Content-Type", form.FormDataContentType()) // no other would have the boundary
	addFraming := func() {
		u.pieces = append(u.pieces, io.NewSectionReader(bytes.NewReader(bytes.Clone(framing.Bytes())), 0, int64(framing.Len())))
		framing.Reset()
	}
	if err := eachField(r.args["form"], form.WriteField); err != nil {
		return err
	}
	err := eachField(r.args["files"], func(field, path string) error {
		_, err := form.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition(field, filepath.Base(path))}, "Content-Type": {mediaTypeOf(path)},
		})
		addFraming()
		return errors.Join(err, u.addFile(r, field, path))
	})
	err = errors.Join(err, form.Close())
	addFraming()
	return err
}

func mediaTypeOf(path string) string {
	return cmp.Or(mime.TypeByExtension(filepath.Ext(path)), "application/octet-stream")
}

// addFile takes the field of `files` that has the path, or "" for `body_file`.
func (u *upload) addFile(r *request, field, path string) error {
	name, stat, open := filepath.Join(r.run.Dir, filepath.FromSlash(r.Dir), filepath.FromSlash(path)), os.Stat, os.Open
	if !slices.Contains(r.LiteralFiles, field) {
		var err error
		if name, err = r.run.wayInFolder(path); err != nil {
			return err
		}
		folder, err := os.OpenRoot(r.run.Folder) // which holds even if a link changes meanwhile
		if err != nil {
			return cannotRead(path, err)
		}
		defer folder.Close() //nolint:errcheck // nothing is written
		stat, open = folder.Stat, folder.Open
	}
	info, err := stat(name) // before opening it, which would wait for ever on a pipe
	if err != nil {
		return cannotRead(path, err)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%q is not a regular file", path)
	}
	file, err := open(name)
	if err != nil {
		return cannotRead(path, err)
	}
	u.files, u.pieces = append(u.files, file), append(u.pieces, io.NewSectionReader(file, 0, info.Size()))
	return nil
}

// wayInFolder makes a computed path relative to the run's folder. The path may come from a
// caller, a service or a model, so no error tells whether a file outside exists.
func (r *Run) wayInFolder(path string) (string, error) {
	const longestPath = 4096
	if len(path) > longestPath {
		return "", fmt.Errorf("it has %d bytes, so it is no path: give the name of a file, not what it holds", len(path))
	}
	name := filepath.Clean(filepath.FromSlash(path))
	if !filepath.IsAbs(name) {
		name = filepath.Join(r.Folder, name)
	}
	way, err := filepath.Rel(followLinks(r.Folder), followLinks(name))
	if r.Folder == "" || err != nil || !filepath.IsLocal(way) {
		return "", fmt.Errorf("%q is not in `run.dir`, where a computed path must lie", path)
	}
	return way, nil
}

// followLinks resolves as much of a path as exists.
func followLinks(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(followLinks(parent), filepath.Base(name))
	}
	return name
}

func cannotRead(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%q cannot be read: %w", path, err)
}
