// The parts of a report that hold no data, from server/report/.
#pragma once

#include <string_view>

namespace clharvest {

// Returns all that comes before the data.
std::string_view ReportStart();

// Returns the chart library, our scripts, and the end of the page.
std::string_view ReportEnd();

}  // namespace clharvest
