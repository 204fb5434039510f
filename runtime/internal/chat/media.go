package chat

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// mediaByExtension is fixed, since the system's table would make a run depend on its machine.
var mediaByExtension = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
	".mp3": "audio/mpeg", ".wav": "audio/wav", ".ogg": "audio/ogg", ".flac": "audio/flac", ".m4a": "audio/mp4",
	".mp4": "video/mp4", ".mov": "video/quicktime", ".webm": "video/webm",
	".pdf": "application/pdf", ".txt": "text/plain", ".md": "text/markdown", ".csv": "text/csv",
}

// attachment has either a url or data in base64.
type attachment struct{ url, data, mediaType, name string }

func attachments(args object) ([]attachment, error) {
	items, err := list(args, "attachments")
	found := make([]attachment, len(items))
	for i, item := range items {
		a := &found[i]
		if fields, ok := item.(object); ok {
			a.url, _ = fields["url"].(string)
			a.data, _ = fields["data"].(string)
			a.mediaType, _ = fields["media_type"].(string)
			a.name, _ = fields["name"].(string)
		} else {
			a.url, _ = item.(string)
		}
		if (a.url == "") == (a.data == "") || (a.data != "" && a.mediaType == "") {
			return nil, fmt.Errorf("`attachments[%d]` is %s without either a `url`, or `data` and its `media_type`", i, jsonvalue.Describe(item))
		}
		if header, data, ok := strings.Cut(a.url, ";base64,"); ok && strings.HasPrefix(header, "data:") {
			a.url, a.data, a.mediaType = "", data, cmp.Or(a.mediaType, header[len("data:"):])
		}
		a.mediaType, _, _ = strings.Cut(strings.ToLower(cmp.Or(a.mediaType, mediaOfURL(a.url))), ";")
	}
	return found, err
}

// mediaOfURL takes an address that does not say for an image's, the one kind that every endpoint fetches.
func mediaOfURL(address string) string {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	return cmp.Or(mediaByExtension[strings.ToLower(path.Ext(address))], "image/*")
}

// kindOf is a media type as `accepts` can name it.
func kindOf(mediaType string) string {
	switch kind, _, _ := strings.Cut(mediaType, "/"); {
	case mediaType == "application/pdf":
		return "pdf"
	case kind == "text" || kind == "image" || kind == "audio" || kind == "video":
		return kind
	}
	return "file"
}

// Media lists the media types of the attachments, and of the parts of `messages` that are not text.
func Media(args object) ([]string, error) {
	attached, err := attachments(args)
	var media []string
	for _, a := range attached {
		media = append(media, a.mediaType)
	}
	messages, _ := givenMessages(args) // the request fails on what is wrong with them
	for _, message := range messages {
		parts, _ := message["content"].([]any)
		for _, value := range parts {
			switch part, _ := value.(object); part["type"] {
			case "image_url":
				media = append(media, "image/*")
			case "input_audio", "audio_url":
				media = append(media, "audio/*")
			case "video_url":
				media = append(media, "video/*")
			}
		}
	}
	return media, err
}

// Accepts reports whether a model's `accepts` covers a media type.
func Accepts(accepts []string, mediaType string) bool {
	family, subtype, _ := strings.Cut(mediaType, "/")
	return slices.ContainsFunc(accepts, func(entry string) bool {
		entry = strings.ToLower(entry)
		return entry == kindOf(mediaType) || entry == mediaType || entry == family+"/*" || entry == "*/*" ||
			(entry == "file" && kindOf(mediaType) == "pdf") || (subtype == "*" && strings.HasPrefix(entry, family+"/"))
	})
}

// WithDocuments puts each document's bytes in place of its URL. The API has parts for
// the address of an image, a sound or a film, but its `file_data` takes only base64.
func WithDocuments(args object, fetch func(url string) ([]byte, error)) (object, error) {
	attached, _ := attachments(args) // [Body] reports what is wrong
	items, _ := args["attachments"].([]any)
	items = slices.Clone(items)
	for i, a := range attached {
		scheme, _, _ := strings.Cut(strings.ToLower(a.url), ":")
		if kind := kindOf(a.mediaType); scheme != "http" && scheme != "https" || kind == "image" || kind == "audio" || kind == "video" {
			continue
		}
		data, err := fetch(a.url)
		switch {
		case err != nil:
			return nil, fmt.Errorf("`attachments[%d]`: %w", i, err)
		case len(data) == 0:
			return nil, fmt.Errorf("`attachments[%d]` is empty", i)
		}
		items[i] = object{"data": base64.StdEncoding.EncodeToString(data), "media_type": a.mediaType, "name": a.name}
		args = with(args, "attachments", items)
	}
	return args, nil
}

// attach adds the attachments to the last message if it is the user's, or else as a new one.
func attach(messages []any, args object) ([]any, error) {
	attached, err := attachments(args)
	if len(attached) == 0 {
		return messages, err
	}
	last := maps.Clone(messages[len(messages)-1].(object))
	if last["role"] == "user" {
		messages = messages[:len(messages)-1]
	} else {
		last = object{"role": "user"}
	}
	parts := slices.Clone(partsOf(last["content"]))
	for i, a := range attached {
		part, err := a.part()
		if err != nil {
			return nil, fmt.Errorf("the `data` of `attachments[%d]` is not base64: %w", i, err)
		}
		parts = append(parts, part)
	}
	last["content"] = parts
	return append(messages, last), nil
}

func (a attachment) part() (object, error) {
	decoded, err := base64.StdEncoding.DecodeString(a.data)
	if err != nil {
		return nil, err
	}
	// Encoded anew, since the `base64` program breaks its lines.
	data := base64.StdEncoding.EncodeToString(decoded)
	address := cmp.Or(a.url, "data:"+a.mediaType+";base64,"+data)
	switch kind := kindOf(a.mediaType); {
	case kind == "text" && data != "":
		return object{"type": "text", "text": strings.ToValidUTF8(string(decoded), "\uFFFD")}, nil
	case kind == "audio" && data != "":
		format := strings.NewReplacer("audio/mpeg", "mp3", "audio/x-", "", "audio/", "").Replace(a.mediaType)
		return object{"type": "input_audio", "input_audio": object{"data": data, "format": format}}, nil
	case kind == "image" || kind == "audio" || kind == "video":
		return object{"type": kind + "_url", kind + "_url": object{"url": address}}, nil
	case kind == "pdf":
		a.name = cmp.Or(a.name, "attachment.pdf")
	}
	return object{"type": "file", "file": object{"filename": cmp.Or(a.name, "attachment"), "file_data": address}}, nil
}
