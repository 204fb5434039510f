package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// maxObjectSize is that of the largest file that graphc reads, a plan.
const maxObjectSize = 512 << 20

var errMissing = errors.New("this clone lacks its content, and graphc fetches nothing; clone without `--filter`")

// objects reads from one `git cat-file --batch`, which it starts when it is first needed.
type objects struct {
	Repository
	process *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func (o *objects) start(ctx context.Context) (err error) {
	process := o.command(ctx, "cat-file", "--batch")
	if o.in, err = process.StdinPipe(); err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	o.process, o.out = process, bufio.NewReader(out)
	return nil
}

func (o *objects) stop() {
	if o.process != nil {
		_ = o.process.Process.Kill() // it only reads, and may be in the middle of a large object
		_ = o.process.Wait()
		o.process = nil
	}
}

func (o *objects) read(ctx context.Context, name string) ([]byte, error) {
	if o.process == nil {
		if err := o.start(ctx); err != nil {
			return nil, err
		}
	}
	data, err := o.ask(name)
	if err != nil {
		o.stop() // the next read starts afresh
	}
	return data, err
}

func (o *objects) ask(name string) ([]byte, error) {
	if _, err := fmt.Fprintln(o.in, name); err != nil {
		return nil, err
	}
	var id, kind string
	var size int
	header, _ := o.out.ReadString('\n') // for a missing object, some versions of Git say so and others exit
	if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
		return nil, errMissing
	}
	if size > maxObjectSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxObjectSize>>20)
	}
	data := make([]byte, size+1) // a line end follows
	_, err := io.ReadFull(o.out, data)
	return data[:size], err
}
