package cli

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/bayesd/bayesd/internal/model"
)

// refusal returns the service's message in the words of the command line.
func (s *session) refusal(failure *model.Error, body input) error {
	text := strings.NewReplacer(
		model.CharsetAdvice, "save the file as UTF-8, or give "+cmp.Or(body.charsetFlag, "--charset")+"=windows-1252 "+
			"or whichever it has",
		`send it with "Content-Type: `+rowMedia["parquet"]+`"`, "give --rows-format=parquet",
		`send it with "Content-Type: `+rowMedia["xlsx"]+`"`, "give --rows-format=xlsx",
		`send it with "Content-Encoding: gzip"`, "unpack it, or end its name in .gz",
		`send it with "Content-Encoding: zstd"`, "unpack it, or end its name in .zst",
		"send "+rowMedia["xlsx"], "give --rows-format=xlsx",
		"the body", "the file",
	).Replace(failure.Detail)
	text = s.nameFlags(text, failure)
	switch {
	case failure.Code == model.Unauthorized:
		text = "the server wants its token; set BAYESD_TOKEN, or give --token"
	case failure.Code == model.NotFound && s.model != "":
		text = "the server has no model " + model.Quote(s.model) + `; check --url, or create it with "bayesd import"`
	case body.path != "" && failure.Code != model.Conflict:
		text = body.path + ": " + text
	}
	return errors.New(text)
}

// mention matches what may name a parameter: `case=fold`, `"dynamic=true"`, `"method": "sampling"`, or `"ignore"`
// after a word that leads to one. Its last branches pass over flags and other quoted text, which is the user's.
var mention = regexp.MustCompile(`\b([a-z_]+)=` +
	`|(\b(?:the parameter|as|an?|the|or|and|nor|neither|with|without|in|out|give|needs|have|fewer|more) )?` +
	`"(\w+)(?:=(true|false)"|": "(\w+)"|": (N)|")` +
	`|--[\w-]+=|"(?:[^"\\]|\\.)*"`)

// flagOf holds the fields whose flag has another name.
var flagOf = map[string]string{"evidence": "given", "targets": "target"}

// nameFlags replaces each parameter for which the command has a flag.
func (s *session) nameFlags(text string, failure *model.Error) string {
	return mention.ReplaceAllStringFunc(text, func(whole string) string {
		part := mention.FindStringSubmatch(whole)
		before, name, value := part[2], cmp.Or(part[1], part[3]), cmp.Or(part[4], part[5], part[6])
		flag := cmp.Or(flagOf[name], strings.ReplaceAll(name, "_", "-"))
		at := slices.IndexFunc(s.flags, func(f *kong.Flag) bool { return f.Name == flag })
		if at < 0 {
			return whole
		}
		named := strings.TrimPrefix(before, "the parameter ") + "--" + flag
		isSubject := strings.HasPrefix(text, whole) && !s.flags[at].Target.IsZero()
		switch {
		case part[1] != "" || value != "":
			return named + "=" + value
		case before != "" || isSubject && name != failure.Column && name != failure.Node:
			return named
		}
		return whole // a user's name that is spelled like a flag
	})
}
