# Needs Kubernetes 1.29 or later, where an init container that always restarts is a sidecar.
apiVersion: batch/v1
kind: Job
metadata:
  name: sailfin-check
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      volumes:
        - { name: socket, emptyDir: {} }
        - { name: state, emptyDir: {} }
        - { name: workspace, persistentVolumeClaim: { claimName: checkout } }
      initContainers:
        - name: sidecar
          image: registry.example.com/sfnd
          restartPolicy: Always
          args: [serve, --allow-uid=1001, --root=/workspace]
          startupProbe:
            exec: { command: [/usr/bin/sfnd, status] }
            periodSeconds: 1
            timeoutSeconds: 10
            failureThreshold: 30
          livenessProbe:
            exec: { command: [/usr/bin/sfnd, status] }
            timeoutSeconds: 10
          resources:
            limits: { memory: 2Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: socket, mountPath: /run/sfnd }
            - { name: state, mountPath: /var/lib/sfnd }
            - { name: workspace, mountPath: /workspace, readOnly: true }
      containers:
        - name: job
          # Any image with the same build of sfnd.
          image: registry.example.com/sfnd
          args: [check, --require-daemon]
          workingDir: /workspace
          env:
            - { name: SFND_SOCKET, value: /run/sfnd/sfnd.sock }
            - { name: SFND_SOCKET_OWNER, value: "1000" }
          securityContext: { runAsUser: 1001, runAsGroup: 1001 }
          volumeMounts:
            - { name: socket, mountPath: /run/sfnd, readOnly: true }
            - { name: workspace, mountPath: /workspace }
