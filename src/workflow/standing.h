#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "record/run.h"
#include "workflow/campaign_file.h"

// The work of a campaign that keeps a record honest from day to day.
namespace assay {

// Periods of seven days begin on Mondays.
std::chrono::sys_days start_of_period(std::chrono::sys_days day, int days);

// Throws an InputError unless the text is YYYY-MM-DD, or empty for today in UTC.
std::chrono::sys_days parse_day(const std::string& text);

// Whether some wrong result of the subject, or some gap, has ever been shown gone.
bool has_closed(const std::filesystem::path& record, const Subject& subject, bool of_gaps);

// Tries each of those again, a wrong result on fresh cases too. Returns an anomaly if one could not be decided.
std::string check_closed(const std::filesystem::path& record, const Subject& subject, bool of_gaps, std::uint64_t seed,
                         Run& run);

// Writes an issue for each open fault of the subject that has never had one, and a regression entry for each closed
// gap that has none. Returns the new files.
std::vector<std::filesystem::path> file_news(const StandingAudits& standing, const Subject& subject,
                                             const std::filesystem::path& record);

}  // namespace assay
