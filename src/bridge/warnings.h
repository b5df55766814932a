#pragma once

// Giving R the warnings of the lower layers. This also defines is_warning_awaited().

namespace gpumat {

// Signals those that have gathered. One that comes late is of an earlier call, which had no
// handler, so it goes past the handlers of this one.
void signal_warnings();

// For tests, whose runner has a handler around everything. If false, no handler is seen.
inline bool sees_handlers = true;

}  // namespace gpumat
