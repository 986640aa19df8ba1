#include "db/jobs/fleet_devices.h"

#include "model/message_fields.h"

namespace clharvest {

void StoreFleetDevice(Connection& connection, const v1::Device& device) {
  connection.Execute(
      "INSERT INTO fleet_device (name, hostname, device) VALUES (?, ?, ?) ON "
      "CONFLICT DO UPDATE SET device = excluded.device",
      {device.name(), device.hostname(), ToJson(device)});
}

std::vector<v1::Device> LoadFleetDevices(Connection& connection) {
  std::vector<v1::Device> devices;
  Rows rows = connection.Select("SELECT device FROM fleet_device ORDER BY id");
  while (rows.Next()) {
    if (!FromJson(rows.Text(0), devices.emplace_back()))
      throw std::runtime_error("a device of the fleet cannot be read");
    devices.back().set_index(static_cast<int>(devices.size() - 1));
  }
  return devices;
}

void StoreRefusedAnswer(Connection& connection, const std::string& job_uid,
                        const std::string& hostname, const std::string& reason,
                        std::string_view content) {
  connection.Execute(
      "INSERT INTO refused_answer (job_id, hostname, reason, content) "
      "VALUES ((SELECT id FROM job WHERE uid = ?), ?, ?, CAST(? AS BLOB))",
      {job_uid, NullIfEmpty(hostname), reason, std::string(content)});
}

}  // namespace clharvest
