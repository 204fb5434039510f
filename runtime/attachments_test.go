package runtime_test

import "testing"

func TestEachKindOfAttachmentIsSentInTheAPIsForm(t *testing.T) {
	for attachment, want := range map[string]string{
		`{data: aGk=, media_type: text/csv}`:                     `{"type": "text", "text": "hi"}`,
		`{data: "aG\nk=", media_type: image/png}`:                `{"image_url": {"url": "data:image/png;base64,aGk="}}`,
		`{data: aGk=, media_type: audio/mpeg}`:                   `{"input_audio": {"data": "aGk=", "format": "mp3"}}`,
		`{data: aGk=, media_type: application/pdf, name: a.pdf}`: `{"file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,aGk="}}`,
		`"data:audio/wav;base64,aGk="`:                           `{"input_audio": {"data": "aGk=", "format": "wav"}}`,
		`"http://127.0.0.1/a.MP4?size=2"`:                        `{"type": "video_url"}`,
		`"http://127.0.0.1/unknown"`:                             `{"type": "image_url"}`,
		`{url: "http://127.0.0.1/a", media_type: video/webm}`:    `{"video_url": {"url": "http://127.0.0.1/a"}}`,
	} {
		t.Run(attachment, func(t *testing.T) {
			m := newModels(t, map[string][]string{"big": {says("seen")}})
			wantJSON(t, m.run(`llm: {model: one/big, prompt: Look, attachments: [`+attachment+`]}`, ""), `{"status": "completed"}`)
			m.wantAsked("big")
			wantJSON(t, m.requests[0], `{"messages": [{"content": [{"text": "Look"}, `+want+`]}]}`)
		})
	}
}

func TestABadAttachmentIsNotSent(t *testing.T) {
	for _, attachment := range []string{`{data: "not base64!", media_type: image/png}`, `'${{ fromJSON("{}") }}'`} {
		m := newModels(t, map[string][]string{"big": {says("seen")}})
		wantJSON(t, m.run(`llm: {model: one/big, prompt: Look, attachments: [`+attachment+`]}`, ""), `{"error": {"cause": {"code": "expression"}}}`)
		m.wantAsked()
	}
}
