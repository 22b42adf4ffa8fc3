#pragma once

// NVTX ranges choose what is recorded. A range counts for the whole process, because frameworks launch from
// threads of their own.

namespace kb::recorder {

/// Whether --range or --skip-range was given.
bool has_ranges();

/// Whether work that is started now is to be recorded.
bool is_wanted_now();

} // namespace kb::recorder
