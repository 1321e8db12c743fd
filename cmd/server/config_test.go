package main

import (
	"log/slog"
	"strings"
	"testing"
)

func parse(args ...string) (*config, error) {
	settings := new(config)
	_, err := newParser(settings).Parse(args)
	return settings, err
}

func TestEveryFlagIsAVariable(t *testing.T) {
	for _, flag := range newParser(new(config)).Model.Flags {
		want := "BAYESD_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if flag.Name != "help" && flag.Name != "version" && (len(flag.Envs) != 1 || flag.Envs[0] != want) {
			t.Errorf("--%s reads %q, want %s", flag.Name, flag.Envs, want)
		}
	}
	t.Setenv("BAYESD_MAX_UPLOAD_BYTES", "2GB")
	t.Setenv("BAYESD_DB", "from-variable")
	t.Setenv("BAYESD_VERSION", "1.2.3") // as a deployment may set it for itself
	settings, err := parse("--db", "memory", "--log-level", "warn")
	if err != nil || settings.Limits.UploadBytes != 2e9 || settings.DB != "memory" || settings.LogLevel != slog.LevelWarn {
		t.Errorf("got %+v, %v", settings, err)
	}
}

func TestBadSettingsAreRefusedWithoutShowingAToken(t *testing.T) {
	for word, args := range map[string][]string{
		"white space": {"--token", "secret\n"},
		"equals":      {"--token", "secret", "--read-token", "secret"},
		"contradicts": {"--token", "secret", "--no-auth"},
		"--tls-key":   {"--tls-cert", "cert.pem"},
		"--max-nodes": {"--max-nodes", "0"},
		"512MiB":      {"--max-query-bytes", "lots"},
	} {
		_, err := parse(args...)
		if err == nil || !strings.Contains(err.Error(), word) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", args, err)
		}
	}
}

func TestOnlyLoopbackIsOpenByDefault(t *testing.T) {
	for listen, loopback := range map[string]bool{
		"127.0.0.1:1": true, "[::1]:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false,
	} {
		if _, err := (&config{Listen: listen}).address(); (err == nil) != loopback {
			t.Errorf("%s gave %v", listen, err)
		}
		for _, allowed := range []config{
			{Listen: listen, Token: "t"}, {Listen: listen, ReadToken: "t"}, {Listen: listen, NoAuth: true},
		} {
			if _, err := allowed.address(); err != nil {
				t.Error(err)
			}
		}
	}
}
