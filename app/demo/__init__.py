"""A throwaway project and store to try the app on."""
