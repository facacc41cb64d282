package config

// API configures the HTTP API.
type API struct {
	// CORSOrigins are the sites, such as https://chat.example.com, whose pages may call it from a browser.
	CORSOrigins []string `mapstructure:"cors_origins"`
}
