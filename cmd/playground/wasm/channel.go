//go:build js && wasm

package main

import (
	"encoding/json"
	"syscall/js"
)

// A channel carries whole JSON messages to and from the page. Each is posted as {channel, text}.
type channel struct {
	name     string
	received chan string
}

func openChannel(name string) channel {
	c := channel{name, make(chan string)}
	js.Global().Call("addEventListener", "message", js.FuncOf(func(_ js.Value, args []js.Value) any {
		if data := args[0].Get("data"); data.Get("channel").String() == name {
			text := data.Get("text").String()
			// A listener may not block. The order is kept, since this starts before the next event.
			go func() { c.received <- text }()
		}
		return nil
	}))
	return c
}

func (c channel) ReadObject(into any) error { return json.Unmarshal([]byte(<-c.received), into) }

func (c channel) WriteObject(message any) error {
	text, err := json.Marshal(message)
	if err == nil {
		js.Global().Call("postMessage", map[string]any{"channel": c.name, "text": string(text)})
	}
	return err
}

func (channel) Close() error { return nil }
