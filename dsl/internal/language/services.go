package language

// Service is an entry of `services`.
var Service = &Shape{
	Name: "a service", Def: "service", Example: `{base_url: "https://example.com"}`,
	Keys: append([]Key{
		{Name: "base_url", Shape: address, Required: true, Doc: "What the `url` of each call is added to."},
		{Name: "openapi", Shape: &Shape{Kind: Path}, Timing: Fixed, Doc: "An OpenAPI document, relative to this file, that each call is checked against."},
	}, accessKeys...),
	Synonyms: []Synonym{
		{Words: "url endpoint host", Key: "base_url"}, {Words: "spec swagger", Key: "openapi"}, {Words: "ratelimit", Key: "rate"},
		{Words: "timeout retry breaker", Help: "put it on the nodes that call the service, or under `defaults`"},
		{Words: "token apikey bearer oauth2 oauth basic", Help: "write it under `auth`, such as `auth: {bearer: \"${{ secrets.NAME }}\"}`"},
	},
}

const authDoc = "How to get in: `bearer`, `basic`, `oauth2` or `login`."

// accessKeys has what a service and a provider share.
var accessKeys = []Key{
	{Name: "headers", Shape: headers, Doc: "Headers for every request. A call's own win."},
	{Name: "auth", Shape: auth, Timing: WrittenOut, Doc: authDoc},
	{Name: "rate", Shape: &Shape{Kind: Rate}, Doc: "The most requests in a second, a minute or an hour, such as `5/s`, for all the runs of a process."},
	{Name: "concurrency", Shape: fromOne, Doc: "The most requests at once, for all the runs of a process."},
}

var auth = &Shape{
	Name: "`auth`", Def: "auth", Example: `{bearer: "${{ secrets.TOKEN }}"}`,
	Keys: []Key{
		{Name: "bearer", Shape: text, Doc: "A token, sent as `Authorization: Bearer`."},
		{Name: "basic", Shape: basicAuth, Timing: WrittenOut, Doc: "A user's name and password."},
		{Name: "oauth2", Shape: oauth2, Timing: WrittenOut, Doc: "OAuth's client credentials, for a token that is renewed when it expires."},
		{Name: "login", Shape: login, Timing: WrittenOut, Doc: "A request or a program that gives a bearer token."},
	},
	Choices:  []Choice{{Keys: []string{"bearer", "basic", "oauth2", "login"}, Required: true, Help: "give one way to get in; a key in a header of its own goes under `headers`"}},
	Synonyms: []Synonym{{Words: "token", Key: "bearer"}, {Words: "oauth clientcredentials", Key: "oauth2"}},
}

var basicAuth = &Shape{
	Name: "`basic`", Example: `{user: reports, password: "${{ secrets.PASSWORD }}"}`,
	Keys: []Key{
		{Name: "user", Shape: text, Required: true, Doc: "The user's name."},
		{Name: "password", Shape: text, Required: true, Doc: "Usually `${{ secrets.NAME }}`."},
	},
	Synonyms: []Synonym{{Words: "username name login", Key: "user"}, {Words: "pass", Key: "password"}},
}

var oauth2 = &Shape{
	Name: "`oauth2`", Example: `{token_url: "https://example.com/token", client_id: reports, client_secret: "${{ secrets.SECRET }}"}`,
	Keys: []Key{
		{Name: "token_url", Shape: address, Required: true, Doc: "Where tokens are fetched."},
		{Name: "client_id", Shape: text, Required: true, Doc: "The client's id."},
		{Name: "client_secret", Shape: text, Required: true, Doc: "Usually `${{ secrets.NAME }}`."},
		{Name: "scopes", Shape: &Shape{Kind: List, Each: text, Example: "[read, write]"}, Doc: "The scopes to ask for."},
		{Name: "params", Shape: parameters, Doc: "More fields for the token request, such as `audience`."},
	},
	Synonyms: []Synonym{{Words: "url tokenendpoint", Key: "token_url"}, {Words: "scope", Key: "scopes"}, {Words: "audience resource", Help: "put it under `params`"}},
}

var login = &Shape{
	Name: "`login`", Example: `{exec: {command: [get-token]}, token: "${{ result }}"}`,
	Keys: []Key{
		{Name: "http", Shape: loginRequest, Timing: WrittenOut, Doc: "The request that logs in."},
		{Name: "exec", Shape: loginProgram, Timing: WrittenOut, Doc: "The program that logs in."},
		{Name: "token", Shape: text, Required: true, Doc: "The token, from `result` and `meta`."},
	},
	Choices: []Choice{{Keys: []string{"http", "exec"}, Required: true, Help: "the token comes from a request, or from a program"}},
}

var loginRequest = &Shape{
	Name: "a login's `http`", Example: `{url: "https://example.com/login"}`,
	Keys:     append([]Key{{Name: "url", Shape: address, Required: true, Doc: urlDoc}}, requestKeys...),
	Choices:  []Choice{{Keys: []string{"json", "form", "body"}, Help: "a request has one body"}},
	Synonyms: requestSynonyms,
}

var loginProgram = &Shape{Name: "a login's `exec`", Example: "{command: [program, argument]}", Keys: programKeys}
