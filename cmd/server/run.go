package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/bayesd/bayesd/internal/api"
	"github.com/bayesd/bayesd/internal/console"
	"github.com/bayesd/bayesd/internal/service"
)

// run serves until ctx ends.
func run(ctx context.Context, settings *config, logger *slog.Logger) (err error) {
	address, err := settings.address()
	if err != nil {
		return err
	}
	listener, scheme, err := listen(address, settings)
	if err != nil {
		return err
	}
	defer listener.Close()

	svc, err := service.Open(ctx, settings.DB, settings.Limits, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, svc.Close()) }()
	if settings.Demo {
		if err := svc.CreateDemos(ctx); err != nil {
			return err
		}
	}

	// Bodies have no overall deadline, which would stop a slow upload: the handler sets one for each read and write.
	server := &http.Server{
		Handler: api.New(svc, api.Options{
			Token:        settings.Token,
			ReadToken:    settings.ReadToken,
			LoopbackOnly: !settings.hasToken() && !settings.NoAuth,
			Origins:      settings.AllowOrigin,
			Console:      console.Handler(),
			Version:      currentVersion(),
			Logger:       logger,
		}),
		ConnContext:       api.ConnContext,
		ReadHeaderTimeout: settings.Limits.Stall(),
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	url := scheme + "://" + listener.Addr().String()
	logger.Info("listening", "url", url, "version", currentVersion(), "models", len(svc.Models().Models))
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	logger.Info("shutting down")
	svc.Drain()
	grace, cancel := context.WithTimeout(context.Background(), settings.ShutdownTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		logger.Warn("cutting off the requests that outlasted --shutdown-timeout")
	}
	return server.Close()
}

// address resolves --listen, and refuses to expose a server without a token by accident.
func (c *config) address() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen must be a host and a port, as in 127.0.0.1:8080: %w", err)
	}
	if !address.IP.IsLoopback() && !c.hasToken() && !c.NoAuth {
		return nil, fmt.Errorf("refusing to listen on %s without a token: "+
			"set BAYESD_TOKEN, or give --no-auth if something else authenticates", c.Listen)
	}
	return address, nil
}

// listen offers only HTTP/1.1, whose deadlines the handler relies on, with TLS too.
func listen(address *net.TCPAddr, settings *config) (_ net.Listener, scheme string, _ error) {
	plain, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, "", err
	}
	if settings.TLSCert == "" {
		return api.Listener{TCPListener: plain}, "http", nil
	}
	certificate, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
	if err != nil {
		return nil, "", errors.Join(fmt.Errorf("loading --tls-cert and --tls-key: %w", err), plain.Close())
	}
	secure := &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"http/1.1"}}
	return tls.NewListener(plain, secure), "https", nil
}
