# The CSIDriver spec of each shipped plugin, as `davit plugins describe ID -o csidriver` prints it.
# An installed CSIDriver cannot change attachRequired or volumeLifecycleModes: see docs/helm.md.
azurefile.davit.io:
  {attachRequired: false, podInfoOnMount: false, fsGroupPolicy: File, volumeLifecycleModes: [Persistent]}
glusterfs.davit.io:
  {attachRequired: false, podInfoOnMount: false, fsGroupPolicy: None, volumeLifecycleModes: [Persistent]}
iscsi.davit.io:
  {attachRequired: true, podInfoOnMount: false, fsGroupPolicy: File, seLinuxMount: true, volumeLifecycleModes: [Persistent]}
local.davit.io:
  {attachRequired: false, podInfoOnMount: false, fsGroupPolicy: File, volumeLifecycleModes: [Persistent]}
