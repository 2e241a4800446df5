// Package app is the GitHub App.
package app
