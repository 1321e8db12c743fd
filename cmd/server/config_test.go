package main

import (
	"log/slog"
	"math"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/service"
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

func TestTheDefaultBudgetFitsTheMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for limit, want := range map[int64]service.Bytes{900 << 20: 300 << 20, 13 << 30: 4 << 30, math.MaxInt64: 4 << 30} {
		debug.SetMemoryLimit(limit)
		if settings, err := parse(); err != nil || settings.Limits.TotalQueryBytes != want {
			t.Errorf("a limit of %d gave %d, %v", limit, settings.Limits.TotalQueryBytes, err)
		}
	}
	debug.SetMemoryLimit(900 << 20)
	t.Setenv("BAYESD_MAX_TOTAL_QUERY_BYTES", "800MiB")
	if settings, err := parse(); err != nil || settings.Limits.TotalQueryBytes != 800<<20 {
		t.Errorf("the variable gave %d, %v", settings.Limits.TotalQueryBytes, err)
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
